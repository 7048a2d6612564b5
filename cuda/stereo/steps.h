/* The steps of workspace.h, as each back end offers them. */
#pragma once

#include "cuda/stereo/workspace.h"

EXTERN_C_BEGIN

void stereo_costs_cpu(const Workspace *work, const Image *left, const Image *right);
size_t stereo_path_bytes_cpu(const Workspace *work);
void stereo_paths_cpu(const Workspace *work, void *path_memory);
void stereo_filters_cpu(const Workspace *work);
void stereo_lines_cpu(const Workspace *work);

/* Each step is prepared once, and then enqueued for every frame. */
bool stereo_prepare_costs_cuda(const Stereo *stereo, Error *err);
bool stereo_costs_cuda(const Stereo *stereo, const Image *left, const Image *right, Error *err);
bool stereo_prepare_paths_cuda(Stereo *stereo, Error *err);
bool stereo_paths_cuda(const Stereo *stereo, Error *err);
bool stereo_prepare_filters_cuda(const Stereo *stereo, Error *err);
bool stereo_filters_cuda(const Stereo *stereo, Error *err);
bool stereo_prepare_lines_cuda(Error *err);
bool stereo_lines_cuda(const Stereo *stereo, Error *err);
bool stereo_prepare_pixels_cuda(const Stereo *stereo, Error *err);
bool stereo_pixels_cuda(const Stereo *stereo, const StereoOutputs *outputs, Error *err);

EXTERN_C_END
