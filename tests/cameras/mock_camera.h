/* A V4L2 camera for what the kernel's vivid driver cannot show, and for machines without it. It
 * answers the ioctls of a program linked with --wrap=ioctl, and a file holds the buffers that are
 * mapped. It spoils each buffer as soon as it gets it back, so that an early return shows. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h> /* videodev2.h needs it */

#include <linux/videodev2.h>

enum { BUFFERS = 4, BUFFER_BYTES = 1 << 17 };
enum { BYPASS, OVERRIDE, STRIDE, RATE, CONTROLS };

typedef struct Mock {
    const char *driver;
    bool multiplanar, takes_user_pointers;
    uint32_t width, height, formats[2], rates[2];
    int64_t controls[CONTROLS]; /* STRIDE is 0 for two bytes a pixel */
    /* If set, the camera runs by itself; otherwise frames come from mock_fill. */
    void (*paint)(uint8_t *pixels, int frame);
    atomic_bool hangs; /* while set, no ioctl returns */

    uint32_t format;
    bool has_user_pointers, is_due;
    int file;
    /* Buffers go round in order, so counts say where each is. */
    int queued, filled, taken;
    int fewest_queued; /* that it was left with */
    struct {
        uint8_t *user_pointer;
        uint32_t bytes, offset;
        int64_t stamp_ns;
    } frames[BUFFERS];
} Mock;

extern Mock mock;

/* After setting `mock`. Returns the device's path. */
const char *mock_plug_in(void);
void mock_fill(const void *data, size_t bytes, uint32_t offset, int64_t stamp_ns);
