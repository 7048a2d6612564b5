#include "cuda/convert/pass.h"

ELEMENT_FN void convert_rows(const Pass *pass, const Target *target, Family family, bool wide)
{
    for (int y = 0; y < pass->height; y++) {
        Rows rows;
        for (int channel = 0; channel < 3; channel++) {
            const Plane *plane = &pass->planes[pass->channels[channel].plane];
            rows.of[channel] =
                plane->data + (size_t)channel_row(pass, family, channel, y) * plane->stride;
        }
        for (int x = 0; x < pass->width; x += QUAD)
            convert_quad(pass, target, family, wide, rows, x, y);
    }
}

static bool run_pass(Stream *stream, Pass *shared, Error *err)
{
    (void)stream, (void)err;
    const Pass pass = *shared; /* which the compiler then knows that no pixel overwrites */
    for (int i = 0; i < pass.target_count; i++) {
        const Target target = pass.targets[i];
#define CONVERT_ROWS(family, wide) convert_rows(&pass, &target, family, wide)
        FOR_FAMILY_OF(&pass, CONVERT_ROWS)
    }
    return true;
}

static bool run(Convert *convert, const RawImage *frame, bool pinned, const ConvertOutput *outputs,
                int count, Error *err)
{
    return convert_frame(convert, run_pass, frame, pinned, outputs, count, err);
}

const ConvertKernels convert_cpu = {convert_create, run};
