#include "support/rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD_BYTES = 256, EXTRA_PITCH = 3 * IMAGE_ALIGN, POISON = 0xa5 };

static Device devices[BACKEND_CPU + 1];

static const Device *open_once(Backend backend)
{
    Device *device = &devices[backend];
    if (device->runtime) return device;
    const char *sms = getenv("SACCADE_TEST_SMS");
    const DeviceOptions options = {
        .backend = backend,
        .sms = sms && backend != BACKEND_CPU ? (int)strtol(sms, NULL, 10) : 0,
        /* Noise in fresh memory would hide unwritten scratch from compute-sanitizer's initcheck. */
        .chaos_seed = getenv("SACCADE_TEST_INITCHECK") ? 0 : 1,
    };
    assert_ok(device_open(device, &options, &err));
    return device;
}

static bool has_gpu(void) { return open_once(BACKEND_AUTO)->backend == BACKEND_CUDA; }

void skip_without_gpu(void)
{
    if (!has_gpu()) skip();
}

const Device *test_device(Backend backend)
{
    if (backend == BACKEND_CUDA) skip_without_gpu();
    return open_once(backend == BACKEND_CPU ? BACKEND_CPU : BACKEND_AUTO);
}

void rig_open(Rig *rig, Backend backend)
{
    const Device *device = test_device(backend);
    rig->output_count = 0;
    assert_ok(stream_open(&rig->stream, device, 0, WAIT_SPIN, &err));
}

void rig_close(Rig *rig) { stream_close(&rig->stream); }

static char *alloc_filled(Rig *rig, size_t bytes, int byte)
{
    char *block = NULL;
    assert_ok((block = stream_alloc(&rig->stream, bytes, &err)) &&
              stream_fill(&rig->stream, block, byte, bytes, &err));
    return block;
}

Image rig_input_image(Rig *rig, const Image *host)
{
    Image image = image_describe(host->width, host->height, host->format);
    const size_t last_row_bytes = image.pitch;
    image.pitch += EXTRA_PITCH;
    /* The padding differs between back ends, so a result that depends on it shows. The block ends
     * with the last row, and is aligned no better than promised, for the memory checkers. */
    const int padding = rig->stream.device->backend == BACKEND_CPU ? 0x11 : 0xee;
    const size_t bytes = IMAGE_ALIGN + image_bytes(&image) - image.pitch + last_row_bytes;
    image.data = alloc_filled(rig, bytes, padding) + IMAGE_ALIGN;
    assert_ok(stream_copy_image(&rig->stream, &image, host, &err) &&
              stream_wait(&rig->stream, &err));
    return image;
}

void *rig_input(Rig *rig, const void *host, size_t bytes)
{
    void *copy = NULL;
    assert_ok(copy = stream_alloc_copy(&rig->stream, host, bytes, &err));
    return copy;
}

Image rig_pattern(Rig *rig, Pattern pattern, int width, int height, SaccadeFormat format,
                  unsigned seed, int shift)
{
    Image host = pattern_image(pattern, width, height, format, seed, shift);
    const Image image = rig_input_image(rig, &host);
    image_free(&host);
    return image;
}

static size_t block_bytes(const RigOutput *output)
{
    return GUARD_BYTES + output->pitch * (size_t)output->rows + GUARD_BYTES;
}

static void *add_output(Rig *rig, RigOutput output)
{
    assert_true(rig->output_count < RIG_MAX_OUTPUTS);
    output.block = alloc_filled(rig, block_bytes(&output), POISON);
    assert_ok(output.seen = stream_alloc_host(&rig->stream, block_bytes(&output), &err));
    rig->outputs[rig->output_count++] = output;
    return output.block + GUARD_BYTES;
}

Image rig_output_image(Rig *rig, const char *name, int width, int height, SaccadeFormat format)
{
    Image image = image_describe(width, height, format);
    const size_t writable_bytes = image.pitch;
    image.pitch += EXTRA_PITCH;
    image.data = add_output(rig, (RigOutput){name, NULL, NULL, image.pitch, image_row_bytes(&image),
                                             writable_bytes, height, format_pixel_bytes(format)});
    return image;
}

void *rig_output(Rig *rig, const char *name, size_t bytes)
{
    return add_output(rig, (RigOutput){name, NULL, NULL, bytes, bytes, bytes, 1, 1});
}

static void assert_untouched(const RigOutput *output, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++)
        if ((uint8_t)output->seen[i] != POISON)
            test_fail("%s was overrun at byte %td", output->name, (ptrdiff_t)i - GUARD_BYTES);
}

static char *fetch(Rig *rig, const RigOutput *output)
{
    const size_t bytes = block_bytes(output);
    assert_ok(stream_copy(&rig->stream, output->seen, output->block, bytes, &err) &&
              stream_wait(&rig->stream, &err));
    assert_untouched(output, 0, GUARD_BYTES);
    for (size_t row = GUARD_BYTES; row < bytes - GUARD_BYTES; row += output->pitch)
        assert_untouched(output, row + output->writable_bytes, row + output->pitch);
    assert_untouched(output, bytes - GUARD_BYTES, bytes);
    return output->seen + GUARD_BYTES;
}

void *rig_read(Rig *rig, const void *output)
{
    for (int i = 0; i < rig->output_count; i++)
        if (rig->outputs[i].block + GUARD_BYTES == output) return fetch(rig, &rig->outputs[i]);
    test_fail("not an output of this rig");
}

Image rig_read_image(Rig *rig, const Image *output)
{
    Image image = *output;
    image.data = rig_read(rig, output->data);
    return image;
}

static void assert_same(const RigOutput *output, const char *cpu, const char *gpu,
                        const char *label)
{
    for (int y = 0; y < output->rows; y++, cpu += output->pitch, gpu += output->pitch)
        for (size_t i = 0; i < output->row_bytes; i++)
            if (cpu[i] != gpu[i])
                test_fail("%s: %s differs at x %zu, y %d (byte %zu): CPU 0x%02hhx, GPU 0x%02hhx",
                          label, output->name, i / (size_t)output->pixel_bytes, y, i, cpu[i],
                          gpu[i]);
}

void assert_twins_agree(RigCase *run, const void *arguments, const char *label, ...)
{
    char text[256];
    va_list words;
    va_start(words, label);
    vsnprintf(text, sizeof text, label, words);
    va_end(words);

    Rig cpu;
    rig_open(&cpu, BACKEND_CPU);
    run(&cpu, arguments);
    for (int i = 0; i < cpu.output_count; i++) fetch(&cpu, &cpu.outputs[i]);
    if (has_gpu()) {
        Rig gpu;
        rig_open(&gpu, BACKEND_CUDA);
        run(&gpu, arguments);
        assert_int_equal(cpu.output_count, gpu.output_count);
        for (int i = 0; i < cpu.output_count; i++)
            assert_same(&cpu.outputs[i], cpu.outputs[i].seen + GUARD_BYTES,
                        fetch(&gpu, &gpu.outputs[i]), text);
        rig_close(&gpu);
    }
    rig_close(&cpu);
}

void assert_twins_agree_on_all_images(RigCase *run, const void *arguments)
{
    static const int sizes[][2] = {{1, 1}, {2, 37}, {35, 3}, {64, 64}, {131, 77}, {322, 241}};
    unsigned seed = 0;
    for (int size = 0; size < COUNT_OF(sizes); size++)
        for (Pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
            const Trial trial = {sizes[size][0], sizes[size][1], pattern, ++seed, arguments};
            assert_twins_agree(run, &trial, "%s, %dx%d, seed %u", pattern_name(pattern),
                               trial.width, trial.height, seed);
        }
    skip_without_gpu();
}
