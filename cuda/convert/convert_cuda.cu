#include "cuda/convert/pass.h"
#include "cuda/launch.cuh"

enum {
    TILE_WIDTH = 256,
    TILE_HEIGHT = 16,
    QUADS_ACROSS = TILE_WIDTH / QUAD,
    THREADS = 128,
    ROW_LOADERS = 16, /* threads that fetch one row */
    CHUNK = sizeof(uint4),
};

/* Where each plane's part of a tile lies in shared memory. */
struct Shelves {
    int offset[3], pitch[3];
};

/* The rows and bytes of a plane that a tile needs, and its shelf. */
struct Window {
    int top, bottom, first_byte, end_byte;
    unsigned address, stride; /* their low bits, of the first byte of row 0 */
    int offset, pitch;
};

static __forceinline__ __device__ Window window_of(const Pass &pass, const Shelves &shelves,
                                                   int index)
{
    const int halo = pass.family == FAMILY_BAYER;
    const int left = max(int(blockIdx.x) * TILE_WIDTH - halo, 0);
    const int right = min(int(blockIdx.x + 1) * TILE_WIDTH + halo, pass.width) - 1;
    const int top = max(int(blockIdx.y) * TILE_HEIGHT - halo, 0);
    const int bottom = min(int(blockIdx.y + 1) * TILE_HEIGHT + halo, pass.height) - 1;
    const Plane &plane = pass.planes[index];
    const int first_byte = (left >> plane.shape.x_shift) * plane.shape.unit_bytes;
    return {top >> plane.shape.y_shift,
            bottom >> plane.shape.y_shift,
            first_byte,
            ((right >> plane.shape.x_shift) + 1) * plane.shape.unit_bytes,
            unsigned(uintptr_t(plane.data)) + first_byte,
            unsigned(plane.stride),
            shelves.offset[index],
            shelves.pitch[index]};
}

/* The byte of a plane's row that its shelf begins with: the start of a chunk, so maybe below 0. */
static __device__ int shelved_byte(const Window &window, int row)
{
    return window.first_byte - int((window.address + unsigned(row) * window.stride) % CHUNK);
}

static __device__ int shelf_of(const Window &window, int row)
{
    return window.offset + (row - window.top) * window.pitch;
}

static __device__ void shelve_plane(uint8_t *tile, const Plane &plane, const Window &window)
{
    for (int row = window.top + threadIdx.x / ROW_LOADERS; row <= window.bottom;
         row += THREADS / ROW_LOADERS) {
        const uint8_t *from = plane.data + row * plane.stride;
        const int start = shelved_byte(window, row);
        uint8_t *to = tile + (shelf_of(window, row) - start);
        /* A chunk may reach into the rows around, but not out of the plane. */
        const int lowest = row * plane.stride < CHUNK ? 0 : -CHUNK;
        const int highest =
            plane.row_bytes - ((plane.rows - 1 - row) * plane.stride < CHUNK ? CHUNK : 0);
        for (int byte = start + threadIdx.x % ROW_LOADERS * CHUNK; byte < window.end_byte;
             byte += ROW_LOADERS * CHUNK) {
            if (byte >= lowest && byte <= highest) {
                *reinterpret_cast<uint4 *>(to + byte) =
                    *reinterpret_cast<const uint4 *>(from + byte);
                continue;
            }
#pragma unroll 1
            for (int k = max(byte, 0); k < min(byte + CHUNK, plane.row_bytes); k++) to[k] = from[k];
        }
    }
}

static __forceinline__ __device__ void decode_tile(const Pass &pass, const Shelves &shelves,
                                                   const uint8_t *tile, Family family, bool wide)
{
    const int x = blockIdx.x * TILE_WIDTH + threadIdx.x % QUADS_ACROSS * QUAD;
    const int end = min(int(blockIdx.y + 1) * TILE_HEIGHT, pass.height);
    if (x >= pass.width) return;
    Window windows[3];
    for (int channel = 0; channel < 3; channel++)
        windows[channel] = window_of(
            pass, shelves, family == FAMILY_YUV && channel ? pass.channels[channel].plane : 0);
    for (int i = 0; i < pass.target_count; i++) {
        const Target target = pass.targets[i];
#pragma unroll 1
        for (int y = blockIdx.y * TILE_HEIGHT + threadIdx.x / QUADS_ACROSS; y < end;
             y += THREADS / QUADS_ACROSS) {
            Rows rows;
            for (int channel = 0; channel < 3; channel++) {
                const int row = channel_row(&pass, family, channel, y);
                rows.of[channel] =
                    tile + (shelf_of(windows[channel], row) - shelved_byte(windows[channel], row));
            }
            convert_quad(&pass, &target, family, wide, rows, x, y);
        }
    }
}

/* convert_tiles: makes all of a pass's outputs.
 *   grid     one block for each tile of 256 x 16 pixels
 *   block    first copies the tile's bytes to shared memory in aligned 16-byte chunks, because the
 *            GPU does not cache host memory; then 64 threads take each of 2 rows at a time
 *   thread   4 adjacent pixels of every output
 *   memory   planes: pinned host memory of any stride and alignment
 *   bytes    the frame once (Bayer's halo adds a quarter), and each output once
 *   barrier  one: threads decode bytes that others fetched */
static __global__ void __launch_bounds__(THREADS)
    convert_tiles(const __grid_constant__ Pass pass, const __grid_constant__ Shelves shelves)
{
    extern __shared__ uint4 shared[];
    uint8_t *tile = reinterpret_cast<uint8_t *>(shared);
    for (int i = 0; i < pass.plane_count; i++)
        shelve_plane(tile, pass.planes[i], window_of(pass, shelves, i));
    __syncthreads();
#define DECODE_TILE(family, wide) decode_tile(pass, shelves, tile, family, wide)
    FOR_FAMILY_OF(&pass, DECODE_TILE)
}

/* On a Jetson, the GPU sees registered memory at another address than the CPU does. */
static bool device_address(const uint8_t **memory, Error *err)
{
    cudaPointerAttributes attributes;
    if (!cuda_ok(cudaPointerGetAttributes(&attributes, *memory), "finding a frame", err))
        return false;
    *memory = static_cast<const uint8_t *>(attributes.devicePointer);
    return *memory || error_runtime(err, "a frame was said to be in pinned memory, but is not");
}

static bool run_pass(Stream *stream, Pass *pass, Error *err)
{
    const int halo = pass->family == FAMILY_BAYER;
    Shelves shelves = {};
    int shared_bytes = 0;
    for (int i = 0; i < pass->plane_count; i++) {
        Plane *plane = &pass->planes[i];
        if (!device_address(&plane->data, err)) return false;
        const int units = (TILE_WIDTH + 2 * halo) >> plane->shape.x_shift;
        shelves.offset[i] = shared_bytes;
        shelves.pitch[i] = round_up(units * plane->shape.unit_bytes + CHUNK - 1, CHUNK);
        shared_bytes += shelves.pitch[i] * ((TILE_HEIGHT + 2 * halo) >> plane->shape.y_shift);
    }
    const dim3 grid(divide_up(pass->width, TILE_WIDTH), divide_up(pass->height, TILE_HEIGHT));
    convert_tiles<<<grid, THREADS, shared_bytes, native(stream)>>>(*pass, shelves);
    return launched("convert_tiles", err);
}

static Convert *create(Stream *stream, const ConvertSettings *settings, Error *err)
{
    return load_kernel(convert_tiles, 0, err) ? convert_create(stream, settings, err) : nullptr;
}

static bool run(Convert *convert, const RawImage *frame, bool pinned, const ConvertOutput *outputs,
                int count, Error *err)
{
    return convert_frame(convert, run_pass, frame, pinned, outputs, count, err);
}

extern "C" const ConvertKernels convert_cuda = {create, run};
