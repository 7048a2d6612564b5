/* The one harness for operations. A case is a function that sets up buffers on a Rig and runs an
 * operation through rig->stream.kernels. Buffers have padded pitches, noise in the padding, and
 * guard bytes all round; outputs start poisoned. */
#pragma once

#include "cuda/kernels.h"
#include "cuda/stream.h"
#include "support/pattern.h"
#include "support/test.h"

enum { RIG_MAX_OUTPUTS = 32 };

typedef struct RigOutput {
    const char *name;
    char *block; /* on the device: guard, rows, guard */
    char *seen;  /* its copy on the host */
    size_t pitch, row_bytes, writable_bytes;
    int rows, pixel_bytes;
} RigOutput;

typedef struct Rig {
    Stream stream;
    RigOutput outputs[RIG_MAX_OUTPUTS];
    int output_count;
} Rig;

/* The device that all of a program's tests share. Skips the test if it is a GPU and there is none.
 * SACCADE_TEST_SMS confines a GPU to that many SMs. */
const Device *test_device(Backend backend);

void rig_open(Rig *rig, Backend backend);
void rig_close(Rig *rig);

/* Copies of host data on the device. */
Image rig_input_image(Rig *rig, const Image *host);
void *rig_input(Rig *rig, const void *host, size_t bytes);
Image rig_pattern(Rig *rig, Pattern pattern, int width, int height, SaccadeFormat format,
                  unsigned seed, int shift);

/* Device memory for results. */
Image rig_output_image(Rig *rig, const char *name, int width, int height, SaccadeFormat format);
void *rig_output(Rig *rig, const char *name, size_t bytes);

/* Waits, checks every guard, and gives the host's copy of an output, valid until rig_close. */
void *rig_read(Rig *rig, const void *output);
Image rig_read_image(Rig *rig, const Image *output);

typedef void RigCase(Rig *rig, const void *arguments);

/* Runs the case on the CPU and on the GPU, and fails at the first byte of any output that differs.
 * With no GPU it checks the CPU's guards and returns; end such a test with skip_without_gpu(). */
PRINTF_LIKE(3) void assert_twins_agree(RigCase *run, const void *arguments, const char *label, ...);
void skip_without_gpu(void);

/* assert_twins_agree for every pattern at each of a set of awkward sizes from 1x1 up; then
 * skip_without_gpu. The case receives a Trial. */
typedef struct Trial {
    int width, height;
    Pattern pattern;
    unsigned seed;
    const void *arguments;
} Trial;
void assert_twins_agree_on_all_images(RigCase *run, const void *arguments);
