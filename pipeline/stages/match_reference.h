/* The features of an image file, from a private copy of the stage that extracts the live ones. So
 * the two have the same kind, count and pattern, and the user names only the file. */
#pragma once

#include "pipeline/stage.h"

typedef struct Reference {
    const char *path;
    Image image; /* on the host */
    Port image_port;
    StageSetup extractor;
    Features features; /* on the device */
} Reference;

/* Reads the file, and plans an extractor with the keys of `live`, except for its mask. */
bool reference_plan(Reference *reference, const char *path, const StageSetup *live, Arena *arena,
                    Error *err);
/* Runs it once, and frees all but the features. A picture without any is an error. */
bool reference_extract(Reference *reference, Stream *stream, Error *err);
