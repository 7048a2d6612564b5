/* The two halves of SIFT on the GPU. Each loads its kernels and allocates when it is created. */
#pragma once

#include "cuda/launch.cuh"
#include "cuda/sift/plan.h"

struct SiftDetection;
SiftDetection *sift_detection_create(const SiftPlan *plan, Error *err);
/* Fills the pyramid and lists the candidates. */
bool sift_detect(const SiftDetection *detection, const Image *image, Error *err);

struct SiftDescription;
SiftDescription *sift_description_create(const SiftPlan *plan, Error *err);
/* Turns the chosen candidates into features. */
bool sift_describe(const SiftDescription *description, const Features *features, Error *err);
