/* An embedding program with CUDA work of its own, which test_embed runs.
 *
 *   busy    keeps a kernel running on its own stream until the pipeline has made 30 more frames
 *   fault   has a stage write to a bad address at frame 5 */
#include <saccade/pipeline.h>

#include <atomic>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FRAMES_MEANWHILE = 30, FAULTY_FRAME = 5 };

static const char config[] = "name: embedded\nbackend: cuda\nstages:\n"
                             "  camera: {type: synthetic, size: 320x240, fps: 0, loop: 4}\n"
                             "  stereo: {type: stereo, input: camera, disparities: 32}\n"
                             "  features: {type: orb, input: camera}\n"
                             "  tracks: {type: match, input: features}\n"
                             "  faulty: {type: faulty, input: camera}\n";

static std::atomic<int> frames;

/* wait_for: one thread, which spins until the host sets the flag. */
static __global__ void wait_for(volatile int *flag)
{
    while (!*flag) __nanosleep(1000);
}

/* write_to: one thread, which writes one word. */
static __global__ void write_to(int *address) { *address = 1; }

static void require(bool condition, const char *what)
{
    if (condition) return;
    fprintf(stderr, "%s: %s\n", what, saccade_pipeline_error());
    _exit(EXIT_FAILURE);
}

static const char *plan(void **, const char *const *, const SaccadeLayout *inputs,
                        SaccadeLayout *outputs)
{
    outputs[0] = inputs[0];
    return nullptr;
}

static const char *process(void *, const SaccadeWork *work)
{
    int *address = work->stamp.frame == FAULTY_FRAME ? nullptr : (int *)work->outputs[0].data;
    write_to<<<1, 1, 0, (cudaStream_t)work->stream>>>(address);
    return cudaGetLastError() == cudaSuccess ? nullptr : "the launch failed";
}

static void count(void *, const SaccadeBuffer *, const SaccadeStamp *) { frames++; }
static void ignore(void *, const SaccadeBuffer *, const SaccadeStamp *) {}

static void stay_busy(SaccadePipeline *pipeline)
{
    cudaStream_t own = nullptr;
    int *flag = nullptr;
    cudaFuncAttributes attributes;
    require(cudaStreamCreate(&own) == cudaSuccess &&
                cudaMallocHost(&flag, sizeof *flag) == cudaSuccess &&
                cudaFuncGetAttributes(&attributes, wait_for) == cudaSuccess,
            "setting up");
    require(!saccade_pipeline_listen(pipeline, "stereo", count, nullptr) &&
                !saccade_pipeline_listen(pipeline, "tracks", ignore, nullptr) &&
                !saccade_pipeline_start(pipeline),
            "starting");
    /* CUDA's default stream waits for every ordinary one, so it shows any that we would use. */
    for (const cudaStream_t stream : {own, cudaStreamLegacy}) {
        *flag = 0;
        wait_for<<<1, 1, 0, stream>>>(flag);
        for (const int goal = frames + FRAMES_MEANWHILE; frames < goal;)
            require(saccade_pipeline_wait(pipeline, 1) != 0 &&
                        cudaStreamQuery(stream) == cudaErrorNotReady,
                    "running");
        *flag = 1;
        require(cudaStreamSynchronize(stream) == cudaSuccess, "ending the kernel");
    }
    saccade_pipeline_stop(pipeline);
    require(!saccade_pipeline_wait(pipeline, -1), "stopping");
    puts("frames kept flowing");
}

static void fault(SaccadePipeline *pipeline)
{
    require(!saccade_pipeline_listen(pipeline, "faulty", count, nullptr) &&
                !saccade_pipeline_start(pipeline),
            "starting");
    require(saccade_pipeline_wait(pipeline, -1) != 0, "the fault went unnoticed");
    printf("%d frames came, then: %s\n", frames.load(), saccade_pipeline_error());
}

int main(int argc, char **argv)
{
    const SaccadeStageType type = {"faulty", {"input"}, {"image"}, plan,
                                   nullptr,  process,   nullptr,   nullptr};
    SaccadePipeline *pipeline = saccade_pipeline_new();
    require(argc == 2 && !saccade_pipeline_add_type(pipeline, &type) &&
                !saccade_pipeline_load_text(pipeline, config),
            "loading");
    (strcmp(argv[1], "busy") == 0 ? stay_busy : fault)(pipeline);
    saccade_pipeline_free(pipeline);
    return 0;
}
