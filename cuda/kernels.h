/* The table through which stages reach the operations, filled once for each back end.
 *
 * An operation `name` has a folder. Its `name.h` declares a struct of functions and two fillings,
 * `name_cpu` and `name_cuda`, that give the same bytes. By convention:
 *
 *     Name *create(Stream *, const NameSettings *, Error *)   allocates all, from the stream
 *     bool run(Name *, inputs, outputs, Error *)              only enqueues, on that stream */
#pragma once

#include "base/compiler.h"

EXTERN_C_BEGIN

/* clang-format off */
#define FOR_EACH_OPERATION(X) \
    X(align, AlignKernels) \
    X(cloud, CloudKernels) \
    X(convert, ConvertKernels) \
    X(remap, RemapKernels) \
    X(resize, ResizeKernels) \
    X(selection, SelectionKernels) \
    X(match, MatchKernels) \
    X(track, TrackKernels) \
    X(verify, VerifyKernels) \
    X(orb, OrbKernels) \
    X(sift, SiftKernels) \
    X(stereo, StereoKernels) \
    /* one line each: X(member, type) */
/* clang-format on */

typedef struct Kernels {
    const char *backend;
#define OPERATION_MEMBER(name, type) const struct type *name;
    FOR_EACH_OPERATION(OPERATION_MEMBER)
#undef OPERATION_MEMBER
} Kernels;

extern const Kernels kernels_cpu, kernels_cuda;

EXTERN_C_END
