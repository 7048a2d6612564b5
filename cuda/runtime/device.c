#include "cuda/kernels.h"
#include "cuda/runtime/runtime.h"

const char *const backend_names[] = {"auto", "cuda", "cpu", NULL};

static bool open_with(Device *device, const Runtime *runtime, const Kernels *kernels,
                      const DeviceOptions *options, Error *err)
{
    *device = (Device){.runtime = runtime, .kernels = kernels, .chaos_seed = options->chaos_seed};
    return runtime->open(device, options, err);
}

static bool open_gpu(Device *device, const DeviceOptions *options, Error *err)
{
#ifdef SACCADE_HAS_CUDA
    return open_with(device, &runtime_cuda, &kernels_cuda, options, err);
#else
    (void)options;
    *device = (Device){.why_cpu = "this build has no CUDA"};
    return error_input(err, "this build has no CUDA: install the CUDA toolkit and build again, "
                            "or use the backend cpu");
#endif
}

bool device_open(Device *device, const DeviceOptions *options, Error *err)
{
    const char *why_cpu = NULL;
    if (options->backend != BACKEND_CPU) {
        if (open_gpu(device, options, err)) return true;
        why_cpu = device->why_cpu;
        device_close(device);
        if (options->backend == BACKEND_CUDA || !why_cpu) return false;
    }
    if (!open_with(device, &runtime_cpu, &kernels_cpu, options, err)) return false;
    device->why_cpu = why_cpu;
    return true;
}

void device_close(Device *device)
{
    if (device->runtime) device->runtime->close(device);
    *device = (Device){0};
}

bool device_bind(const Device *device, Error *err) { return device->runtime->bind(device, err); }

const char *device_built_architectures(void) { return SACCADE_ARCHITECTURES; }
