/* Conversion on the CPU. Each row's channels are first packed side by side, so that the loop over
 * its quads has constant steps, and vectorises. */
#include "base/limits.h"
#include "cuda/convert/pass.h"

typedef struct PackedRows {
    uint8_t of[3][2 * MAX_IMAGE_SIDE];
} PackedRows;

ELEMENT_FN void pack_by(const uint8_t *restrict from, size_t step, size_t bytes, size_t count,
                        uint8_t *restrict to)
{
    for (size_t i = 0; i < count; i++) memcpy(to + i * bytes, from + i * step, bytes);
}

VECTORISED static void pack_samples(const uint8_t *from, size_t step, size_t bytes, size_t count,
                                    uint8_t *to)
{
    if (step == bytes)
        memcpy(to, from, count * bytes);
    else if (bytes == 2)
        pack_by(from, step, 2, count, to);
    else if (step == 2)
        pack_by(from, 2, 1, count, to);
    else if (step == 3)
        pack_by(from, 3, 1, count, to);
    else
        pack_by(from, 4, 1, count, to);
}

static void pack_rows(const Pass *pass, const Target *target, Rows rows, PackedRows *packed)
{
    for (int i = 0; i < (pass->family == FAMILY_GREY ? 1 : 3); i++) {
        const Channel *channel = &pass->channels[i];
        const bool halved = pass->family == FAMILY_YUV && i > 0;
        pack_samples(rows.of[i] + channel->offset + target->offset, (size_t)channel->step,
                     is_wide(pass) ? 2 : 1, (size_t)(halved ? pass->width / 2 : pass->width),
                     packed->of[i]);
    }
}

ELEMENT_FN int last_quad(const Pass *pass)
{
    return min_int(pass->width - 1, MAX_IMAGE_SIDE) / QUAD;
}

/* By value, so that the compiler knows what is constant, and that no pixel overwrites them. */
ELEMENT_FN void convert_packed(Pass pass, Target target, Family family, bool wide,
                               SaccadeFormat format, const PackedRows *restrict packed, int y)
{
    const Rows rows = {{packed->of[0], packed->of[1], packed->of[2]}};
    const int last = last_quad(&pass);
    for (int i = 0; i < 3; i++) pass.channels[i] = (Channel){.step = wide ? 2 : 1};
    pass.width = target.image.width = 2 * MAX_IMAGE_SIDE; /* so that no clamp is left */
    target.offset = 0;
    target.image.format = format;
    for (int quad = 1; quad < last; quad++)
        convert_quad(&pass, &target, family, wide, rows, quad * QUAD, y);
}

ELEMENT_FN void convert_family(const Pass *pass, const Target *target, Family family, bool wide,
                               const PackedRows *packed, int y)
{
    const SaccadeFormat format = target->image.format;
#define CONVERT_TO(stored) convert_packed(*pass, *target, family, wide, stored, packed, y)
    FOR_PICTURE_FORMAT(format == SACCADE_DEPTH16 ? SACCADE_GREY16 : format, CONVERT_TO);
}

VECTORISED static void convert_inner_quads(const Pass *pass, const Target *target,
                                           const PackedRows *packed, int y)
{
#define CONVERT_FAMILY(family, wide) convert_family(pass, target, family, wide, packed, y)
    FOR_FAMILY_OF(pass, CONVERT_FAMILY)
}

static void convert_row(const Pass *pass, const Target *target, int y)
{
    Rows rows;
    for (int channel = 0; channel < 3; channel++) {
        const Plane *plane = &pass->planes[pass->channels[channel].plane];
        rows.of[channel] =
            plane->data + (size_t)channel_row(pass, pass->family, channel, y) * plane->stride;
    }
    PackedRows packed;
    pack_rows(pass, target, rows, &packed);
    convert_inner_quads(pass, target, &packed, y);
    /* Only the first quad and the last can reach past the row's ends. */
    for (int quad = 0; quad <= last_quad(pass); quad += max_int(last_quad(pass), 1))
        convert_quad(pass, target, pass->family, is_wide(pass), rows, quad * QUAD, y);
}

static bool run_pass(Stream *stream, Pass *pass, Error *err)
{
    (void)stream, (void)err;
    for (int i = 0; i < pass->target_count; i++)
        for (int y = 0; y < pass->height; y++) convert_row(pass, &pass->targets[i], y);
    return true;
}

static bool run(Convert *convert, const RawImage *frame, bool pinned, const ConvertOutput *outputs,
                int count, Error *err)
{
    return convert_frame(convert, run_pass, frame, pinned, outputs, count, err);
}

const ConvertKernels convert_cpu = {convert_create, run};
