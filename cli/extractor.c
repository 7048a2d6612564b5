#include "cli/extractor.h"

const char *const extractor_types[] = {"orb", "sift", NULL};

bool add_extractor(OneShot *shot, const char *path, int type, const char *image_stage,
                   const char *feature_stage, Error *err)
{
    return one_shot_add(shot, err, image_stage, "images", "left", path, NULL) &&
           one_shot_add(shot, err, feature_stage, extractor_types[type], "input", image_stage,
                        NULL) &&
           one_shot_pass_flags(shot, feature_stage, extractor_types[type], err);
}
