#include "cuda/launch.cuh"
#include "cuda/resize/filter.h"

enum {
    TILE_WIDTH = 256,
    MAX_WARPS = 4,
    GROUP = 8,                     /* samples that a lane filters down at once */
    BLOCK_LINE_BYTES = 32 * 1024,  /* past this, a block has fewer warps */
    LONGEST_LINE_BYTES = 49 * 1024 /* a whole row of the widest RGB picture */
};

/* The line's samples from `start` on, GROUP of them. A row's padding allows the whole load. */
template <SaccadeFormat FORMAT>
static __device__ uint4 filter_columns(const Axis &down, const Image &from, int start, int y)
{
    uint32_t sums[GROUP] = {};
    const uint8_t *row = IMAGE_ROW(const uint8_t, from, down.first[y]);
    for (int tap = 0; tap < down.taps; tap++, row += from.pitch) {
        const uint32_t weight = down.weights[tap * down.length + y];
        if (FORMAT == SACCADE_GREY16) {
            const uint4 loaded = *reinterpret_cast<const uint4 *>(row + 2 * start);
            const uint32_t words[] = {loaded.x, loaded.y, loaded.z, loaded.w};
            for (int i = 0; i < GROUP; i++)
                sums[i] += weight * (words[i / 2] >> i % 2 * 16 & 0xffff);
        } else {
            const uint2 loaded = *reinterpret_cast<const uint2 *>(row + start);
            for (int i = 0; i < GROUP; i++)
                sums[i] += weight * __byte_perm(i < 4 ? loaded.x : loaded.y, 0, 0x4440 + i % 4);
        }
    }
    uint32_t pairs[GROUP / 2];
    for (int i = 0; i < GROUP / 2; i++)
        pairs[i] = line_sample(sums[2 * i], FORMAT) | line_sample(sums[2 * i + 1], FORMAT) << 16;
    return make_uint4(pairs[0], pairs[1], pairs[2], pairs[3]);
}

/* filter_rows: resizes a picture.
 *   grid     256 output pixels across; down, as many rows as a block has warps
 *   warp     one row: it filters the source's columns under it into its line in shared memory,
 *            then filters along that line
 *   lane     8 adjacent samples of the line at a time, then 4 adjacent output pixels
 *   memory   shared: u16 [warps][line_groups * 8]
 *   bytes    each image once, the rows that two warps share coming from L1 or L2
 *   barrier  within the warp: lanes read samples that others wrote */
template <SaccadeFormat FORMAT>
static __global__ void __launch_bounds__(MAX_WARPS *LANES)
    filter_rows(Axis across, Axis down, Image from, Image to, int line_groups)
{
    extern __shared__ uint4 lines[];
    const int lane = threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (y >= to.height) return;
    const int left = blockIdx.x * TILE_WIDTH, right = min(left + TILE_WIDTH, to.width);
    const int channels = FORMAT == SACCADE_RGB8 ? 3 : 1;
    const int one_end = across.first[left], other_end = across.first[right - 1];
    const int start = min(one_end, other_end) * channels / GROUP * GROUP;
    const int end = (max(one_end, other_end) + across.taps) * channels;

    uint4 *line = lines + threadIdx.y * line_groups;
    for (int group = lane; start + group * GROUP < end; group += LANES)
        line[group] = filter_columns<FORMAT>(down, from, start + group * GROUP, y);
    __syncwarp();
    for (int x = left + lane * QUAD; x < right; x += LANES * QUAD)
        filter_quad(&across, reinterpret_cast<const uint16_t *>(line), start, FORMAT, &to, x, y);
}

/* pick_pixels: resizes what must not be blended.
 *   grid     as for filter_rows
 *   lane     every 32nd pixel of its warp's 256
 *   bytes    the output once, and the source's rows that it uses */
static __global__ void pick_pixels(Axis across, Axis down, Image from, Image to, int pixel_bytes)
{
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    const int right = min(int(blockIdx.x + 1) * TILE_WIDTH, to.width);
    if (y >= to.height) return;
    for (int x = blockIdx.x * TILE_WIDTH + threadIdx.x; x < right; x += LANES)
        pick_pixel(&across, &down, &from, &to, pixel_bytes, x, y);
}

#define FILTER_ROWS(format) filter_rows<format>

/* Enough for the source under any tile, and for rounding both its ends to a group. */
static int line_groups(const Resize *resize)
{
    const Image &from = resize->settings.from;
    const int under_tile = divide_up(TILE_WIDTH * from.width, resize->settings.to.width);
    const int pixels = min_int(under_tile + resize->across.taps + 1, from.width);
    return pixels * (from.format == SACCADE_RGB8 ? 3 : 1) / GROUP + 2;
}

static Resize *create(Stream *stream, const ResizeSettings *settings, Error *err)
{
    const auto filter = FOR_PICTURE_FORMAT(settings->from.format, FILTER_ROWS);
    const bool loaded = resize_blends(settings) ? load_kernel(filter, LONGEST_LINE_BYTES, err)
                                                : load_kernel(pick_pixels, 0, err);
    return loaded ? resize_create(stream, settings, err) : nullptr;
}

static bool run(Resize *resize, const Image *from, const Image *to, Error *err)
{
    if (resize_changes_nothing(&resize->settings))
        return stream_copy_image(resize->stream, to, from, err);
    const int line_bytes = line_groups(resize) * int(sizeof(uint4));
    const dim3 block(LANES, clamp_int(BLOCK_LINE_BYTES / line_bytes, 1, MAX_WARPS));
    const dim3 grid(divide_up(to->width, TILE_WIDTH), divide_up(to->height, int(block.y)));
    if (!resize_blends(&resize->settings)) {
        pick_pixels<<<grid, block, 0, native(resize->stream)>>>(
            resize->across, resize->down, *from, *to, format_pixel_bytes(from->format));
        return launched("pick_pixels", err);
    }
    const auto filter = FOR_PICTURE_FORMAT(from->format, FILTER_ROWS);
    filter<<<grid, block, line_bytes * block.y, native(resize->stream)>>>(
        resize->across, resize->down, *from, *to, line_groups(resize));
    return launched("filter_rows", err);
}

extern "C" const ResizeKernels resize_cuda = {create, run};
