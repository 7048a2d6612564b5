/* What the page is told about a pipeline. Each camera's topics are read together, so that all the
 * panels show one frame. Nothing is read while no page asks. */
#pragma once

#include "base/error.h"
#include "cli/view/feed.h"

#include <stdio.h>

#define SCENE_BOUNDARY "saccade-5d1c8e7a40b3f962d87e1a6c93f04b25"

typedef struct Scene {
    const char *pipeline;
    Feed status, cameras[SACCADE_MAX_TOPICS];
} Scene;

/* Writes multipart/form-data: a part named after each message's position, unless the page has seen
 * this frame already, and the JSON part "about". */
bool scene_write(Scene *scene, int camera, int64_t seen, FILE *stream, Error *err);
/* The pixel of the last frame written, as text: a number, "nan" or "inf". False if there is none.
 */
bool scene_write_value(const Scene *scene, int camera, int message, int x, int y, FILE *stream);
/* Closes the feeds that nobody has asked for since that time. */
void scene_close_idle(Scene *scene, int64_t since_ns);
