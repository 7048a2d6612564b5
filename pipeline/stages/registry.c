#include "pipeline/stage.h"

/* In the reference's order, sources first; X(name) stands for `const StageType name_stage`. */
/* clang-format off */
#define FOR_EACH_STAGE(X) \
    X(v4l2) \
    X(gstreamer) \
    X(synthetic) \
    X(images) \
    X(dataset) \
    X(push) \
    X(convert) \
    X(rectify) \
    X(stereo) \
    X(align) \
    X(cloud) \
    X(orb) \
    X(sift) \
    X(match) \
    /* end */
/* clang-format on */

#define DECLARE(name) extern const StageType name##_stage;
FOR_EACH_STAGE(DECLARE)

#define ENTRY(name) &name##_stage,
const StageType *const stage_types[] = {FOR_EACH_STAGE(ENTRY) NULL};
