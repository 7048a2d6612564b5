#include "cuda/kernels.h"

#define DECLARE(name, type) extern const struct type name##_cpu, name##_cuda;
FOR_EACH_OPERATION(DECLARE)

#define CPU_ENTRY(name, type) .name = &name##_cpu,
const Kernels kernels_cpu = {.backend = "cpu", FOR_EACH_OPERATION(CPU_ENTRY)};

#ifdef SACCADE_HAS_CUDA
#define CUDA_ENTRY(name, type) .name = &name##_cuda,
const Kernels kernels_cuda = {.backend = "cuda", FOR_EACH_OPERATION(CUDA_ENTRY)};
#endif
