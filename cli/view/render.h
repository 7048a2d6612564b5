/* Turns a message into what a browser can draw. */
#pragma once

#include "base/error.h"

#include <saccade/reader.h>
#include <stdio.h>

/* Depth, disparity and points are coloured by nearness: 1 / metres, or pixels of disparity. */
bool render_is_ranged(SaccadeFormat format);
/* The nearness to put at the red end. It stays `before` while that suits, so colours hold still. */
double render_fit_scale(const SaccadeMessage *message, double before);

/* A JPEG of any image, thinned to at most 1280 pixels a side. */
bool render_picture(FILE *stream, const SaccadeMessage *message, double scale, Error *err);
/* Five floats for each feature or match: x1, y1, x2, y2, and 1 if it is an outlier. */
void render_marks(FILE *stream, const SaccadeMessage *message);
