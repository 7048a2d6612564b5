#include "cuda/convert/pass.h"
#include "cuda/launch.cuh"

enum {
    TILE_WIDTH = 256,
    TILE_HEIGHT = 16,
    QUADS_ACROSS = TILE_WIDTH / QUAD,
    THREADS = 256,
    CHUNK = sizeof(uint4),
};

/* Where each plane's part of a tile lies in shared memory. */
struct Shelves {
    int offset[3], pitch[3];
};

/* The rows and bytes of a plane that a tile needs. */
struct Window {
    int top, bottom, first_byte, end_byte;
};

static __device__ Window window_of(const Pass &pass, const Plane &plane)
{
    const int halo = pass.family == FAMILY_BAYER;
    const int left = max(int(blockIdx.x) * TILE_WIDTH - halo, 0);
    const int right = min(int(blockIdx.x + 1) * TILE_WIDTH + halo, pass.width) - 1;
    const int top = max(int(blockIdx.y) * TILE_HEIGHT - halo, 0);
    const int bottom = min(int(blockIdx.y + 1) * TILE_HEIGHT + halo, pass.height) - 1;
    const RawPlane &shape = plane.shape;
    return {top >> shape.y_shift, bottom >> shape.y_shift,
            (left >> shape.x_shift) * shape.unit_bytes,
            ((right >> shape.x_shift) + 1) * shape.unit_bytes};
}

/* How far a row of a window begins past a chunk's boundary. It keeps that offset on its shelf. */
static __device__ int lead_of(const Plane &plane, const Window &window, int row)
{
    return (unsigned(uintptr_t(plane.data)) + unsigned(row) * unsigned(plane.stride) +
            window.first_byte) %
           CHUNK;
}

static __device__ void shelve_plane(uint8_t *shelf, int pitch, const Plane &plane, Window window)
{
    const uint8_t *end = plane.data + (plane.rows - 1) * plane.stride + plane.row_bytes;
    const int chunks = pitch / CHUNK;
    for (int i = threadIdx.x; i < (window.bottom - window.top + 1) * chunks; i += THREADS) {
        const int row = window.top + i / chunks;
        const int byte = window.first_byte - lead_of(plane, window, row) + i % chunks * CHUNK;
        if (byte >= window.end_byte) continue;
        const uint8_t *from = plane.data + row * plane.stride + byte;
        uint8_t *to = shelf + i * CHUNK;
        if (from >= plane.data && from + CHUNK <= end) {
            *reinterpret_cast<uint4 *>(to) = *reinterpret_cast<const uint4 *>(from);
            continue;
        }
#pragma unroll 1
        for (int k = 0; k < CHUNK; k++) /* the plane's first or last chunk */
            if (from + k >= plane.data && from + k < end) to[k] = from[k];
    }
}

static __forceinline__ __device__ void decode_tile(const Pass &pass, const Shelves &shelves,
                                                   const uint8_t *tile, Family family, bool wide)
{
    const int x = blockIdx.x * TILE_WIDTH + threadIdx.x % QUADS_ACROSS * QUAD;
    const int end = min(int(blockIdx.y + 1) * TILE_HEIGHT, pass.height);
    if (x >= pass.width) return;
    for (int y = blockIdx.y * TILE_HEIGHT + threadIdx.x / QUADS_ACROSS; y < end;
         y += THREADS / QUADS_ACROSS) {
        Rows rows;
        for (int channel = 0; channel < 3; channel++) {
            const int index = family == FAMILY_YUV && channel ? pass.channels[channel].plane : 0;
            const Plane &plane = pass.planes[index];
            const Window window = window_of(pass, plane);
            const int row = family == FAMILY_RGB ? y : channel_row(&pass, family, channel, y);
            rows.of[channel] =
                tile + (shelves.offset[index] + (row - window.top) * shelves.pitch[index] +
                        lead_of(plane, window, row) - window.first_byte);
        }
        for (int i = 0; i < pass.target_count; i++)
            convert_quad(&pass, &pass.targets[i], family, wide, rows, x, y);
    }
}

/* convert_tiles: makes all of a pass's outputs.
 *   grid     one block for each tile of 256 x 16 pixels
 *   block    first copies the tile's bytes to shared memory in aligned 16-byte chunks, because the
 *            GPU does not cache host memory; then 64 threads take each of 4 rows at a time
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
        shelve_plane(tile + shelves.offset[i], shelves.pitch[i], pass.planes[i],
                     window_of(pass, pass.planes[i]));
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
