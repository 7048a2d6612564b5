#include "cuda/launch.cuh"
#include "cuda/match/rules.h"
#include "cuda/track/labels.h"

enum { THREADS = 256 };

static __device__ void copy_with_grid(void *to, const void *from, int bytes)
{
    const int chunks = bytes / int(sizeof(uint4));
    for (int i = blockIdx.x * THREADS + threadIdx.x; i < chunks; i += gridDim.x * THREADS)
        static_cast<uint4 *>(to)[i] = __ldg(static_cast<const uint4 *>(from) + i);
}

/* follow: labels the matches with their tracks, and keeps the features for the next frame.
 *   grid     a thread for each feature there is room for
 *   lane     one match and one id to clear; then 16 bytes of the features at a time
 *   bytes    the features in and out, and about 50 a match */
static __global__ void __launch_bounds__(THREADS)
    follow(TrackStep step, Matches matches, Features previous, Features current)
{
    const int i = blockIdx.x * THREADS + threadIdx.x;
    if (i < int(matches.header->count)) {
        SaccadeMatch *match = &matches.entries[i];
        atomicMin(&step.current[match->index2], label_match(&step, matches.header, match));
    }
    if (i < current.capacity) step.to_clear[i] = NO_TRACK;

    const int count = features_count(&current);
    copy_with_grid(previous.header, current.header,
                   sizeof(SaccadeFeatures) + count * sizeof(SaccadeKeypoint));
    copy_with_grid(previous.descriptors, current.descriptors, count * current.descriptor_bytes);
}

static Track *create(Stream *stream, int capacity, Error *err)
{
    return load_kernel(follow, 0, err) ? track_create(stream, capacity, err) : nullptr;
}

static bool run(Track *track, const Matches *matches, const Features *previous,
                const Features *current, Error *err)
{
    follow<<<divide_up(current->capacity, THREADS), THREADS, 0, native(track->stream)>>>(
        track_advance(track), *matches, *previous, *current);
    return launched("follow", err);
}

extern "C" const TrackKernels track_cuda = {create, run};
