/* For the stages that take a calibration: rectify, align and cloud. */
#pragma once

#include "pipeline/calibration/calibration.h"
#include "pipeline/stage.h"

/* Calibrates the cameras of the stage's first input and, if that is connected, of its second. They
 * are written into the ports, so that readers and recordings of the raw images have them too.
 * Where an earlier stage has worked out one of the two, `cameras` may name just the other. */
bool calibrate_inputs(const CalibrationSettings *settings, StageSetup *setup, Error *err);

/* Whether every pixel of the two sees the same ray from the same place. */
bool same_view(const SaccadeCamera *a, const SaccadeCamera *b);
