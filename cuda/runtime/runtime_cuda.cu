/* A GPU as a device, through CUDA's runtime. Nothing here changes the state of the whole device,
 * which an embedding program may share. */
#include "cuda/launch.cuh"
#include "cuda/runtime/partition.cuh"
#include "cuda/runtime/runtime.h"

#include <stdio.h>
#include <unistd.h>

/* NVTX is a package of its own, which a compiler-only install lacks. */
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#else
static void nvtxRangePushA(const char *) {}
static void nvtxRangePop() {}
#endif

enum { MAX_SMS = 1024, OLDEST_COMPUTE_CAPABILITY = 75, XAVIER = 72 };

/* linger: keeps its stream busy for about `ns`, and marks the SMs that it ran on. It counts naps
 * and reads no clock: an SM's clock jumps back when another process faults on the same GPU.
 *   grid     any number of blocks, of one working thread each
 *   memory   visited: u8 [MAX_SMS], or null */
static __global__ void linger(int64_t ns, uint8_t *visited)
{
    enum { NAP_NS = 1000 };
    if (threadIdx.x != 0) return;
    for (; ns > 0; ns -= NAP_NS) __nanosleep(NAP_NS);
    unsigned sm = 0;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
    if (visited) visited[sm % MAX_SMS] = 1;
}

/* Releasing fails only after an error that has been reported; CUDA then keeps the resource. */
static void released(cudaError_t status)
{
    if (status != cudaSuccess) (void)cudaGetLastError();
}

/* CUDA gives one error both for "no driver" and for "driver too old", so ask the kernel: these
 * are the nodes of the desktop driver, of a Jetson's, and of WSL's. */
static bool machine_has_gpu()
{
    static const char *const nodes[] = {"/dev/nvidiactl", "/dev/nvgpu", "/dev/nvhost-ctrl-gpu",
                                        "/usr/lib/wsl/lib/libcuda.so.1"};
    for (const char *node : nodes)
        if (access(node, F_OK) == 0) return true;
    return false;
}

static bool find_gpu(Device *device, int index, Error *err)
{
    int count = 0;
    if (!cuda_ok(cudaGetDeviceCount(&count), "looking for a GPU", err)) {
        if (machine_has_gpu())
            return error_suffix(err,
                                ". The machine has an NVIDIA GPU: check its driver, its "
                                "permissions and CUDA_VISIBLE_DEVICES, or use the backend cpu");
        device->why_cpu = "there is no NVIDIA GPU";
        return error_runtime(err, "there is no NVIDIA GPU: use the backend cpu or auto");
    }
    return index < count ||
           error_input(err, "there is no GPU %d: this machine has 0 to %d", index, count - 1);
}

static bool cuda_bind(const Device *device, Error *err)
{
    return device->context ? partition_bind(device, err)
                           : cuda_ok(cudaSetDevice(device->index), "choosing the GPU", err);
}

static bool cuda_open(Device *device, const DeviceOptions *options, Error *err)
{
    cudaDeviceProp gpu;
    if (!find_gpu(device, options->index, err) ||
        !cuda_ok(cudaGetDeviceProperties(&gpu, options->index), "describing the GPU", err))
        return false;
    snprintf(device->name, sizeof device->name, "%.95s", gpu.name);
    device->backend = BACKEND_CUDA;
    device->index = options->index;
    device->sms = gpu.multiProcessorCount;
    device->compute_capability = 10 * gpu.major + gpu.minor;
    device->memory_bytes = gpu.totalGlobalMem;
    if (device->compute_capability < OLDEST_COMPUTE_CAPABILITY)
        return error_runtime(err, "%s is not supported: it takes an Orin, a Thor or sm_75 upwards",
                             device->compute_capability == XAVIER ? "Jetson Xavier" : device->name);
    if (!cuda_bind(device, err)) return false;
    if (options->sms && options->sms != device->sms &&
        !(partition_open(device, options->sms, err) && cuda_bind(device, err)))
        return false;
    return load_kernel(linger, 0, err) ||
           error_suffix(err, ". This build is for %s: build with -DCMAKE_CUDA_ARCHITECTURES=%d",
                        device_built_architectures(), device->compute_capability);
}

static void cuda_close(Device *device)
{
    if (device->partition) partition_close(device);
}

static bool cuda_create_stream(Stream *stream, int priority, Error *err)
{
    cudaStream_t created = nullptr;
    /* CUDA counts priorities down from 0, and clamps them to what the GPU has. */
    if (!cuda_ok(cudaStreamCreateWithPriority(&created, cudaStreamNonBlocking, -priority),
                 "creating a stream", err))
        return false;
    stream->native = created;
    return stream_own(
        stream, [](void *it) { released(cudaStreamDestroy(cudaStream_t(it))); }, created, err);
}

static bool cuda_create_event(Stream *stream, Event *event, WaitStyle wait, Error *err)
{
    cudaEvent_t created = nullptr;
    const unsigned flags = wait == WAIT_SLEEP ? cudaEventBlockingSync : cudaEventDisableTiming;
    if (!cuda_ok(cudaEventCreateWithFlags(&created, flags), "creating an event", err)) return false;
    event->native = created;
    return stream_own(
        stream, [](void *it) { released(cudaEventDestroy(cudaEvent_t(it))); }, created, err);
}

static void *own_memory(Stream *stream, cudaError_t status, void *memory, size_t bytes,
                        void (*release)(void *), Error *err)
{
    if (cuda_ok(status, "allocating", err))
        return stream_own(stream, release, memory, err) ? memory : nullptr;
    error_suffix(err, " (%zu bytes were asked for)", bytes);
    return nullptr;
}

static void *cuda_alloc(Stream *stream, size_t bytes, Error *err)
{
    void *memory = nullptr;
    const cudaError_t status = cudaMalloc(&memory, bytes);
    return own_memory(
        stream, status, memory, bytes, [](void *it) { released(cudaFree(it)); }, err);
}

static void *cuda_alloc_pinned(Stream *stream, size_t bytes, Error *err)
{
    void *memory = nullptr;
    const cudaError_t status = cudaHostAlloc(&memory, bytes, cudaHostAllocMapped);
    return own_memory(
        stream, status, memory, bytes, [](void *it) { released(cudaFreeHost(it)); }, err);
}

static bool cuda_pin(void *memory, size_t bytes)
{
    Error refusal;
    return cuda_ok(cudaHostRegister(memory, bytes, cudaHostRegisterDefault), "pinning", &refusal);
}

static void cuda_unpin(void *memory) { released(cudaHostUnregister(memory)); }

static bool cuda_copy_rows(Stream *stream, void *to, size_t to_pitch, const void *from,
                           size_t from_pitch, size_t row_bytes, int rows, Error *err)
{
    return cuda_ok(rows == 1
                       ? cudaMemcpyAsync(to, from, row_bytes, cudaMemcpyDefault, native(stream))
                       : cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, row_bytes, size_t(rows),
                                           cudaMemcpyDefault, native(stream)),
                   "copying", err);
}

static bool cuda_fill(Stream *stream, void *to, int byte, size_t bytes, Error *err)
{
    return cuda_ok(cudaMemsetAsync(to, byte, bytes, native(stream)), "filling", err);
}

static bool cuda_delay(Stream *stream, int64_t ns, Error *err)
{
    linger<<<1, 1, 0, native(stream)>>>(ns, nullptr);
    return launched("linger", err);
}

static bool cuda_record(Stream *stream, Event *event, Error *err)
{
    return cuda_ok(cudaEventRecord(cudaEvent_t(event->native), native(stream)),
                   "recording an event", err);
}

static bool cuda_follow(Stream *stream, Event *event, Error *err)
{
    return cuda_ok(cudaStreamWaitEvent(native(stream), cudaEvent_t(event->native)),
                   "following an event", err);
}

static bool cuda_wait(Event *event, Error *err)
{
    return cuda_ok(cudaEventSynchronize(cudaEvent_t(event->native)), "running on the GPU", err);
}

static bool cuda_elapsed(Event *from, Event *to, int64_t *ns, Error *err)
{
    float ms = 0;
    const cudaError_t status =
        cudaEventElapsedTime(&ms, cudaEvent_t(from->native), cudaEvent_t(to->native));
    *ns = int64_t(ms * 1e6F);
    return cuda_ok(status, "reading an event's time", err);
}

static bool cuda_count_sms(Stream *stream, int *count, Error *err)
{
    enum { NS = 20000, THREADS = 512 }; /* long and wide enough to spill onto every SM */
    auto *visited = static_cast<uint8_t *>(stream_alloc_pinned(stream, MAX_SMS, err));
    if (!visited) return false;
    linger<<<MAX_SMS, THREADS, 0, native(stream)>>>(NS, visited);
    if (!launched("linger", err) || !stream_wait(stream, err)) return false;
    *count = 0;
    for (int sm = 0; sm < MAX_SMS; sm++) *count += visited[sm];
    return true;
}

const Runtime runtime_cuda = {
    .open = cuda_open,
    .close = cuda_close,
    .bind = cuda_bind,
    .create_stream = cuda_create_stream,
    .create_event = cuda_create_event,
    .alloc = cuda_alloc,
    .alloc_pinned = cuda_alloc_pinned,
    .pin = cuda_pin,
    .unpin = cuda_unpin,
    .copy_rows = cuda_copy_rows,
    .fill = cuda_fill,
    .delay = cuda_delay,
    .record = cuda_record,
    .follow = cuda_follow,
    .wait = cuda_wait,
    .elapsed = cuda_elapsed,
    .count_sms = cuda_count_sms,
    .trace_begin = [](const char *name) { nvtxRangePushA(name); },
    .trace_end = [] { nvtxRangePop(); },
};
