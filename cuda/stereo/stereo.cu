#include "cuda/stereo/steps.h"

static Stereo *create(Stream *stream, const StereoSettings *settings, Error *err)
{
    Stereo *stereo = stereo_allocate(stream, settings, err);
    const bool ready = stereo && stereo_prepare_costs_cuda(stereo, err) &&
                       stereo_prepare_paths_cuda(stereo, err) &&
                       stereo_prepare_filters_cuda(stereo, err) && stereo_prepare_lines_cuda(err) &&
                       stereo_prepare_pixels_cuda(stereo, err);
    return ready ? stereo : nullptr;
}

static bool run(Stereo *stereo, const Image *left, const Image *right, const StereoOutputs *outputs,
                Error *err)
{
    return stereo_check_images(stereo, left, right, outputs, err) &&
           stereo_costs_cuda(stereo, left, right, err) && stereo_paths_cuda(stereo, err) &&
           stereo_filters_cuda(stereo, err) &&
           (!stereo->work.settings.speckle_filter || stereo_lines_cuda(stereo, err)) &&
           stereo_pixels_cuda(stereo, outputs, err);
}

extern "C" const StereoKernels stereo_cuda = {create, run};
