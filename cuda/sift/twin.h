/* The two halves of the CPU twin. */
#pragma once

#include "cuda/sift/plan.h"

/* The floats of scratch memory that sift_detect_cpu needs. */
size_t sift_scratch_floats(const SiftPlan *plan);
/* Fills the pyramid and lists the candidates. */
void sift_detect_cpu(const SiftPlan *plan, const Image *image, float *scratch);
/* Turns the chosen candidates into features. */
void sift_describe_cpu(const SiftPlan *plan, const Features *features);
