/* The host's share of conversion, which both back ends have in common. */
#pragma once

#include "cuda/convert/decode.h"

EXTERN_C_BEGIN

struct Convert {
    Stream *stream;
    ConvertSettings settings;
    int width, height; /* of one eye */
    void *staging;     /* pinned; NULL where frames are always read in place */
    size_t staging_bytes;
};

Convert *convert_create(Stream *stream, const ConvertSettings *settings, Error *err);

/* Checks and stages the frame, copies what needs no arithmetic, and has `run` do each pass. */
typedef bool PassRunner(Stream *stream, Pass *pass, Error *err);
bool convert_frame(Convert *convert, PassRunner *run, const RawImage *frame, bool pinned,
                   const ConvertOutput *outputs, int count, Error *err);

EXTERN_C_END
