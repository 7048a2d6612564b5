/* What every .cu file needs to launch its kernels and check the calls. */
#pragma once

#include "cuda/element.h"
#include "cuda/stream.h"

#include <cuda_runtime.h>

enum { LANES = 32 };
static constexpr unsigned ALL_LANES = 0xffffffffU;

static inline cudaStream_t native(const Stream *stream)
{
    return static_cast<cudaStream_t>(stream->native);
}

static inline bool cuda_ok(cudaError_t status, const char *what, Error *err)
{
    if (status == cudaSuccess) return true;
    (void)cudaGetLastError(); /* reported here, so the next launch is not blamed for it */
    return error_runtime(err, "CUDA: %s: %s", what, cudaGetErrorString(status));
}

/* After each launch. */
static inline bool launched(const char *kernel, Error *err)
{
    return cuda_ok(cudaGetLastError(), kernel, err);
}

/* Call for each kernel when its operation is created. CUDA would otherwise load it at its first
 * launch, which stalls every stream in the process. Also allows it its dynamic shared memory. */
template <typename Kernel>
static inline bool load_kernel(Kernel *kernel, size_t dynamic_shared_bytes, Error *err)
{
    cudaFuncAttributes attributes;
    if (!cuda_ok(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel", err)) return false;
    if (dynamic_shared_bytes <= static_cast<size_t>(attributes.maxDynamicSharedSizeBytes))
        return true;
    return cuda_ok(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                        static_cast<int>(dynamic_shared_bytes)),
                   "reserving shared memory", err);
}
