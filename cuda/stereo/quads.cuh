/* Four neighbouring cells of a plane, from aligned words instead of sixteen bytes. */
#pragma once

#include "cuda/stereo/workspace.h"

enum { QUAD = 4 };

/* The bytes at x .. x + 3 and at x + 1 .. x + 4 of a plane's row; 0 beyond its ends. */
static __device__ uint2 load_overlapping(const Workspace &work, const uint8_t *plane, int x, int y)
{
    const uint32_t *row = reinterpret_cast<const uint32_t *>(plane + y * work.plane_pitch);
    uint32_t words[2];
    for (int i = 0; i < 2; i++) {
        const int at = (x >> 2) + i;
        words[i] = at >= 0 && at < work.plane_pitch / QUAD ? row[at] : 0;
    }
    const int shift = (x & 3) * 8;
    return make_uint2(__funnelshift_r(words[0], words[1], shift),
                      __funnelshift_rc(words[0], words[1], shift + 8));
}

/* What cell_bytes() gives for x .. x + 3, wherever those cells are usable. */
static __device__ uint4 four_cells(const Workspace &work, const uint8_t *plane, int x, int y)
{
    const int last_row = work.settings.height - 1;
    const uint2 top = load_overlapping(work, plane, x, min(y, last_row));
    const uint2 bottom = load_overlapping(work, plane, x, min(y + 1, last_row));
    return make_uint4(__byte_perm(top.x, bottom.x, 0x5410), __byte_perm(top.y, bottom.y, 0x5410),
                      __byte_perm(top.x, bottom.x, 0x7632), __byte_perm(top.y, bottom.y, 0x7632));
}
