/* What the stages align and cloud share. Both have the inputs below. */
#pragma once

#include "cuda/align/align.h"
#include "pipeline/stages/calibrate.h"

enum { INPUT_DEPTH, INPUT_COLOR };

extern const StageType align_stage;

/* From two calibrated ports. */
AlignSettings align_settings(const Port *depth, const Port *color);
