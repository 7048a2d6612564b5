/* Embeds a pipeline, adds a CUDA stage to it and pushes frames through it.
 *
 *     nvcc -arch=native own_stage.cu $(pkg-config --cflags --libs saccade) */
#include <saccade/pipeline.h>

#include <stdio.h>
#include <string.h>

enum { WIDTH = 320, HEIGHT = 240, FRAMES = 5, THREADS = 128 };

static const char config[] = "name: embedded\n"
                             "backend: cuda\n"
                             "stages:\n"
                             "  camera:   {type: push, size: 320x240, lossless: true}\n"
                             "  negative: {type: invert, input: camera}\n";

/* invert: out = 255 - in.
 *   grid     blockIdx.y is the row; its blocks and their threads take one pixel each */
static __global__ void invert(SaccadeBuffer in, SaccadeBuffer out, unsigned width)
{
    const unsigned x = blockIdx.x * THREADS + threadIdx.x;
    const size_t y = blockIdx.y;
    if (x < width)
        ((uint8_t *)out.data)[y * out.pitch + x] = 255 - ((uint8_t *)in.data)[y * in.pitch + x];
}

static const char *message_of(cudaError_t status)
{
    return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

static const char *plan(void **, const char *const *, const SaccadeLayout *inputs,
                        SaccadeLayout *outputs)
{
    if (inputs[0].format != SACCADE_GREY8) return "it takes an 8-bit grey image";
    outputs[0] = inputs[0];
    return nullptr;
}

/* Loads the kernel now: at its first launch, that would stall the other stages. */
static const char *open_stage(void *, void *)
{
    cudaFuncAttributes attributes;
    return message_of(cudaFuncGetAttributes(&attributes, invert));
}

static const char *process(void *, const SaccadeWork *work)
{
    const SaccadeCamera *camera = &work->inputs[0].layout->camera;
    const dim3 grid((camera->width + THREADS - 1) / THREADS, camera->height);
    invert<<<grid, THREADS, 0, (cudaStream_t)work->stream>>>(work->inputs[0], work->outputs[0],
                                                             camera->width);
    return message_of(cudaGetLastError());
}

static void print_corner(void *, const SaccadeBuffer *result, const SaccadeStamp *stamp)
{
    printf("frame %d starts with %d\n", (int)stamp->frame, *(const uint8_t *)result->data);
}

static int push_frames(SaccadePipeline *pipeline)
{
    static uint8_t pixels[HEIGHT][WIDTH];
    const SaccadePush frame = {pixels, nullptr, WIDTH, 0};
    for (int i = 0; i < FRAMES; i++) {
        memset(pixels, 10 * i, sizeof pixels);
        if (const int status = saccade_pipeline_push(pipeline, "camera", &frame)) return status;
    }
    return saccade_pipeline_push(pipeline, "camera", nullptr);
}

int main()
{
    const SaccadeStageType type = {"invert",   {"input"}, {"image"}, plan,
                                   open_stage, process,   nullptr,   nullptr};
    SaccadePipeline *pipeline = saccade_pipeline_new();
    const bool failed = !pipeline || saccade_pipeline_add_type(pipeline, &type) ||
                        saccade_pipeline_load_text(pipeline, config) ||
                        saccade_pipeline_listen(pipeline, "negative", print_corner, nullptr) ||
                        saccade_pipeline_start(pipeline) || push_frames(pipeline) ||
                        saccade_pipeline_wait(pipeline, -1);
    if (failed) fprintf(stderr, "%s\n", saccade_pipeline_error());
    saccade_pipeline_free(pipeline);
    return failed;
}
