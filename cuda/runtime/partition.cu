#include "cuda/runtime/partition.cuh"

#include "cuda/launch.cuh"

#include <cuda.h>

/* Green contexts exist only in the driver's library. Looking its functions up when they are needed
 * lets the program start on a machine that has no driver. */
template <typename Function, typename... Arguments>
static bool call_driver(const char *name, Error *err, Arguments... arguments)
{
    enum { FIRST_WITH_GREEN_CONTEXTS = 12040 };
    void *function = nullptr;
    if (!cuda_ok(cudaGetDriverEntryPointByVersion(name, &function, FIRST_WITH_GREEN_CONTEXTS,
                                                  cudaEnableDefault, nullptr),
                 name, err))
        return false;
    if (!function) return error_runtime(err, "this NVIDIA driver has no %s: update it", name);
    const CUresult status = reinterpret_cast<Function *>(function)(arguments...);
    return status == CUDA_SUCCESS || error_runtime(err, "CUDA: %s: error %d", name, status);
}

#define DRIVER(function, ...) call_driver<decltype(function)>(#function, err, __VA_ARGS__)

bool partition_open(Device *device, int sms, Error *err)
{
    if (sms > device->sms)
        return error_input(err, "%d SMs were asked for, and %s has %d", sms, device->name,
                           device->sms);
    CUdevice gpu = 0;
    CUdevResource whole = {};
    CUdevResource part = {};
    CUdevResourceDesc description = nullptr;
    CUgreenCtx partition = nullptr;
    CUcontext context = nullptr;
    unsigned parts = 1;
    if (!DRIVER(cuDeviceGet, &gpu, device->index) ||
        !DRIVER(cuDeviceGetDevResource, gpu, &whole, CU_DEV_RESOURCE_TYPE_SM) ||
        !DRIVER(cuDevSmResourceSplitByCount, &part, &parts, &whole, nullptr, 0U, unsigned(sms)) ||
        !DRIVER(cuDevResourceGenerateDesc, &description, &part, 1U) ||
        !DRIVER(cuGreenCtxCreate, &partition, description, gpu, CU_GREEN_CTX_DEFAULT_STREAM))
        return false;
    device->partition = partition;
    if (!DRIVER(cuCtxFromGreenCtx, &context, partition)) return false;
    device->context = context;
    device->sms = int(part.sm.smCount);
    return device->sms == sms ||
           error_input(err, "%s cannot set %d SMs apart; the nearest number is %d", device->name,
                       sms, device->sms);
}

void partition_close(Device *device)
{
    Error nobody_to_tell;
    Error *err = &nobody_to_tell;
    DRIVER(cuCtxSetCurrent, CUcontext(nullptr));
    DRIVER(cuGreenCtxDestroy, static_cast<CUgreenCtx>(device->partition));
}

bool partition_bind(const Device *device, Error *err)
{
    return DRIVER(cuCtxSetCurrent, static_cast<CUcontext>(device->context));
}
