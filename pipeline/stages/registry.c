#include "pipeline/stage.h"

/* One line for each type, sources first; X(name) stands for `const StageType name_stage`. */
/* clang-format off */
#define FOR_EACH_STAGE(X) \
    X(v4l2) \
    X(gstreamer) \
    X(synthetic) \
    X(images) \
    X(dataset) \
    X(rectify) \
    X(push) \
    X(match) \
    X(orb) \
    X(convert) \
    X(sift) \
    X(stereo) \
    X(align) \
    X(cloud) \
    /* end */
/* clang-format on */

#define DECLARE(name) extern const StageType name##_stage;
FOR_EACH_STAGE(DECLARE)

#define ENTRY(name) &name##_stage,
const StageType *const stage_types[] = {FOR_EACH_STAGE(ENTRY) NULL};
