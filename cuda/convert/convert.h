/* From a camera's or a file's frame in host memory to images on the device.
 *
 * The GPU reads a pinned frame where it lies, once, however many outputs are made from it. Of any
 * other frame the CPU first copies the eyes and planes in use to a pinned block. No device memory
 * is taken. */
#pragma once

#include "base/raw_image.h"
#include "cuda/stream.h"

EXTERN_C_BEGIN

enum { CONVERT_MAX_OUTPUTS = 6 };

typedef struct ConvertSettings {
    int width, height; /* of the whole frame, with both eyes */
    EyeLayout layout;
    /* These only save pinned memory. */
    bool always_pinned;
    int max_pixel_bytes; /* that a pixel of the frame takes, rounded up; 0 for any encoding */
} ConvertSettings;

typedef struct ConvertOutput {
    /* Of one eye's size; skipped if it has no data. GREY8, GREY16 and RGB8 span their whole range,
     * and come from any encoding. DEPTH16 holds the unscaled counts of a Z16 or grey frame. */
    Image image;
    int eye; /* 0 for the left or only one, 1 for the right */
} ConvertOutput;

typedef struct Convert Convert;

typedef struct ConvertKernels {
    Convert *(*create)(Stream *stream, const ConvertSettings *settings, Error *err);
    /* The encoding may change from frame to frame. Until the work is done, a pinned frame must stay
     * as it is and this Convert must not be run again: two frames at a time need two of them. */
    bool (*run)(Convert *convert, const RawImage *frame, bool pinned, const ConvertOutput *outputs,
                int count, Error *err);
} ConvertKernels;

/* One eye's size. Refuses a frame that cannot be halved as its layout says. */
bool convert_eye_size(const ConvertSettings *settings, int *width, int *height, Error *err);

EXTERN_C_END
