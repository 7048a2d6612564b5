/* The V4L2 source against the kernel's vivid driver. It runs inside vivid-vm; see CMakeLists.txt.
 * Under emulation time is uneven, so nothing here depends on rates or on consecutive frames. */
#include "../capturing.h"
#include "base/clock.h"
#include "base/payload.h"
#include "drivers/v4l2.h"
#include "support/process.h"

#include <fcntl.h>
#include <linux/videodev2.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define UNPLUG "echo vivid.0 >/sys/bus/platform/drivers/vivid/unbind"
#define PLUG_IN "echo vivid.0 >/sys/bus/platform/drivers/vivid/bind"
#define BARS "controls: {test_pattern: 100_colorbar, osd_text_mode: none}"

/* vivid pads its rows only when asked to, which the product never does. */
static uint32_t asked_stride;

int __real_ioctl(int fd, unsigned long request, void *argument);
int __wrap_ioctl(int fd, unsigned long request, void *argument);
int __wrap_ioctl(int fd, unsigned long request, void *argument)
{
    struct v4l2_format *format = argument;
    if (request == VIDIOC_S_FMT && format->type == V4L2_BUF_TYPE_VIDEO_CAPTURE)
        format->fmt.pix.bytesperline = asked_stride;
    for (int i = 0; request == VIDIOC_S_FMT && V4L2_TYPE_IS_MULTIPLANAR(format->type) && i < 3; i++)
        format->fmt.pix_mp.plane_fmt[i].bytesperline = asked_stride;
    return __real_ioctl(fd, request, argument);
}

static void shell(const char *command)
{
    const Process process = process_run("sh", "-c", command);
    assert_status(&process, 0);
}

static bool capture_port(int device, const char *keys, Kept *kept, Error *err)
{
    char stages[512];
    snprintf(stages, sizeof stages, "a: {type: v4l2, device: /dev/video%d, timeout: 30, %s}",
             device, keys);
    return run_stages(stages, BACKEND_CPU, 1, kept, 1, err);
}

static Watch watch_camera(const char *device, bool zero_copy, double timeout)
{
    const V4l2Settings settings = {.device = device,
                                   .width = 320,
                                   .height = 180,
                                   .fps = 30,
                                   .shift = V4L2_USUAL_SHIFT,
                                   .zero_copy = zero_copy,
                                   .timeout = timeout};
    Watch watch = {0};
    assert_ok(watch.driver = v4l2_driver(&settings, test_memory, &err));
    return watch;
}

static void assert_bars_in(int device, const char *format)
{
    char keys[256];
    snprintf(keys, sizeof keys, "size: 320x180, fps: 30, format: %s, " BARS, format);
    Kept color = {.port = "a.color"};
    assert_ok(capture_port(device, keys, &color, &err));
    assert_color_bars(&color, 8, 4, format);
}

static void color_formats_give_the_same_bars(void **state)
{
    static const char *const formats[] = {"auto", "UYVY", "NV12", "YU12", "RGB3", "BGR3",
                                          "XB24", "XR24", "RGGB", "GRBG", "GBRG", "BA81",
                                          "RG10", "BA10", "GB10", "BG10", "RG12", "BA12",
                                          "GB12", "BG12", "RG16", "GR16", "GB16", "BYR2"};
    for (int i = 0; i < COUNT_OF(formats); i++) assert_bars_in(0, formats[i]);
}

static void planes_and_padded_rows_are_followed(void **state)
{
    asked_stride = 712;
    assert_bars_in(0, "YUYV");
    asked_stride = 372;
    assert_bars_in(0, "NV12");
    assert_bars_in(0, "YU12");
    assert_bars_in(1, "NV12");
    assert_bars_in(1, "NM12");
    assert_bars_in(1, "YM12");
    assert_bars_in(2, "NV12");
    asked_stride = 2000; /* more than the pinned buffers have room for */
    assert_bars_in(1, "NM12");
    asked_stride = 0;
}

static void grey_formats_span_the_range(void **state)
{
    static const char *const formats[] = {"GREY", "Y10", "Y12", "Y16"};
    for (int i = 0; i < COUNT_OF(formats); i++) {
        char keys[256];
        snprintf(keys, sizeof keys,
                 "size: 320x180, fps: 30, layout: side-by-side, grey_bits: 16, "
                 "format: %s, " BARS,
                 formats[i]);
        Kept left = {.port = "a.left"}, right = {.port = "a.right"};
        assert_ok(capture_port(0, keys, &left, &err) && capture_port(0, keys, &right, &err));
        assert_true(((uint16_t *)left.blocks[0])[20] > 60000);  /* white */
        assert_true(((uint16_t *)right.blocks[0])[140] < 5000); /* black */
    }
}

static void the_camera_writes_into_pinned_memory_where_it_can(void **state)
{
    static const struct {
        const char *device;
        bool zero_copy, pinned;
    } cases[] = {{"/dev/video0", true, true},
                 {"/dev/video0", false, false},
                 {"/dev/video1", true, true},
                 {"/dev/video2", true, false}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Watch watch = watch_camera(cases[i].device, cases[i].zero_copy, 30);
        int64_t last_ns = clock_now_ns() - NS_PER_S;
        for (int frame = 0; frame < 6; frame++) {
            watch_until(&watch, CAPTURE_FRAME);
            assert_int_equal(watch.capture.pinned, cases[i].pinned);
            assert_in_range(watch.capture.times.capture_ns, last_ns + 1, clock_now_ns());
            last_ns = watch.capture.times.capture_ns;
        }
        watch_close(&watch);
    }
}

static void what_the_driver_would_change_is_refused(void **state)
{
    static const char *const cases[][2] = {
        {"size: 333x180", "fps, 640x360 at 1/2/"},
        {"size: 320x180, format: MJPG", "no MJPG at 320x180. It offers:\n  YUYV UYVY"},
        {"size: 320x180, fps: 33", "not 33"},
        {"size: 320x180, format: YUVY", "YUYV"},
        {"size: 320x180, format: Z16", "depth_unit"},
        {"size: 320x180, format: GREY, shift: 2", "16-bit words"},
        {"size: 320x180, controls: {brigtness: 1}", "brightness"},
        {"size: 320x180, controls: {brightness: 256}", "0 to 255"},
        {"size: 320x180, controls: {test_pattern: plaid}", "no choice \"plaid\""},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Error err = {0};
        assert_false(capture_port(0, cases[i][0], &(Kept){.port = "a"}, &err));
        assert_contains(err.text, cases[i][1]);
        assert_int_equal(err.kind, ERROR_INPUT);
    }
    Watch watch = watch_camera("/dev/null", true, 30);
    watch_until(&watch, CAPTURE_FAILED);
    assert_contains(watch.error.text, "/dev/null: this is not a V4L2 device");
    watch_close(&watch);
}

static void controls_reach_the_driver(void **state)
{
    assert_ok(capture_port(0,
                           "size: 320x180, controls: {gain: 77, Horizontal-Movement: 4, "
                           "integer_64_bits: 5000000000, boolean: false}",
                           &(Kept){.port = "a"}, &err));
    const Process shown = process_run(
        "v4l2-ctl", "-C", "gain,gain_automatic,horizontal_movement,integer_64_bits,boolean");
    const char *const lines[] = {"gain: 77", "gain_automatic: 0", "horizontal_movement: 4",
                                 "integer_64_bits: 5000000000", "boolean: 0"};
    for (int i = 0; i < COUNT_OF(lines); i++) assert_contains(shown.output, lines[i]);
}

static void damaged_and_dropped_frames_are_counted(void **state)
{
    Watch watch = watch_camera("/dev/video0", true, 30);
    watch_until(&watch, CAPTURE_FRAME);
    shell("v4l2-ctl -c inject_v4l2_buf_flag_error=1");
    for (int frames = 0; frames < 10; frames++) watch_until(&watch, CAPTURE_FRAME);
    assert_int_equal(watch.damaged, 1);
    watch.missed = 0;
    shell("v4l2-ctl -c percentage_of_dropped_buffers=70");
    for (int frames = 0; frames < 10; frames++) watch_until(&watch, CAPTURE_FRAME);
    shell("v4l2-ctl -c percentage_of_dropped_buffers=0");
    assert_true(watch.missed > 0);
    watch_close(&watch);
}

static void a_busy_camera_is_waited_for(void **state)
{
    Watch owner = watch_camera("/dev/video0", true, 30);
    Watch second = watch_camera("/dev/video0", true, 30);
    watch_until(&owner, CAPTURE_FRAME);
    watch_until(&second, CAPTURE_LOST);
    assert_contains(second.error.text, "another program");
    watch_close(&owner);
    watch_until(&second, CAPTURE_FRAME);
    watch_close(&second);
}

static void a_camera_in_use_can_be_described(void **state)
{
    Watch owner = watch_camera("/dev/video1", true, 30);
    watch_until(&owner, CAPTURE_FRAME);
    char text[8192] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    assert_non_null(out);
    assert_ok(v4l2_describe("/dev/video1", out, &err));
    fclose(out);
    watch_close(&owner);
    const char *const parts[] = {"vivid (vivid, ", " NM12", "1920x1080 at 1/2/4/5",
                                 " brightness 0..255,"};
    for (int i = 0; i < COUNT_OF(parts); i++) assert_contains(text, parts[i]);
}

static void the_camera_comes_back_from_every_fault(void **state)
{
    static const struct {
        const char *cause, *cure;
    } faults[] = {
        {"v4l2-ctl -c inject_fatal_streaming_error=1", "true"},
        {"v4l2-ctl -c inject_vidioc_qbuf_error=1", "true"},
        {"v4l2-ctl -c disconnect=1", "true"},
        {"v4l2-ctl -c percentage_of_dropped_buffers=100",
         "v4l2-ctl -c percentage_of_dropped_buffers=0"},
        {UNPLUG, PLUG_IN},
    };
    for (int zero_copy = 0; zero_copy < 2; zero_copy++) {
        const char *link = test_scratch_path("by-id-%d", zero_copy);
        Watch watch = watch_camera(link, zero_copy, 1);
        watch_until(&watch, CAPTURE_LOST); /* missing at start-up */
        assert_int_equal(symlink("/dev/video0", link), 0);
        for (int i = 0; i < COUNT_OF(faults); i++) {
            watch_until(&watch, CAPTURE_FRAME);
            shell(faults[i].cause);
            watch_until(&watch, CAPTURE_LOST);
            shell(faults[i].cure);
        }
        watch_until(&watch, CAPTURE_FRAME);
        watch_close(&watch);
    }
}

/* While video0 is held open its number stays taken, so each camera comes back one higher. */
static void a_camera_is_followed_to_its_new_number(void **state)
{
    Watch watch = watch_camera("/dev/video1", true, 30);
    watch_until(&watch, CAPTURE_FRAME);
    const int held = open("/dev/video0", O_RDWR | O_CLOEXEC);
    assert_true(held >= 0);
    shell(UNPLUG);
    watch_until(&watch, CAPTURE_LOST);
    shell(PLUG_IN);
    watch_until(&watch, CAPTURE_FRAME);
    assert_contains(process_run("v4l2-ctl", "-d2", "-D").output, "vivid-001");
    assert_contains(process_run("v4l2-ctl", "-d2", "-v", "width=640").output, "busy");
    watch_close(&watch);
    close(held);
    shell(UNPLUG " && " PLUG_IN);
}

static void two_cameras_are_paired_within_the_skew(void **state)
{
    Kept eyes[] = {{.port = "pair.left"}, {.port = "pair.right"}};
    char stages[1024];
    snprintf(stages, sizeof stages,
             "a: {type: v4l2, device: /dev/video0, size: 320x180, fps: 30, timeout: 30}\n"
             "  b: {type: v4l2, device: /dev/video1, size: 320x180, fps: 25, timeout: 30}\n"
             "  pair: {type: rectify, left: a, right: b, max_skew: 0.008, calibration: %s}",
             test_scratch_file("calib.txt", "P0: 200 0 160 0 0 200 90 0 0 0 1 0\n"
                                            "P1: 200 0 160 -20 0 200 90 0 0 0 1 0\n"));
    assert_ok(run_stages(stages, BACKEND_CPU, 8, eyes, 2, &err));
    for (int i = 0; i < 8; i++) {
        const SaccadeStamp *stamp = &eyes[0].stamps[i];
        assert_in_range(llabs(stamp->skew_ns), 1, 8 * NS_PER_MS);
        if (i)
            assert_true(stamp->frame > stamp[-1].frame &&
                        stamp->other_frame > stamp[-1].other_frame);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(color_formats_give_the_same_bars),
        cmocka_unit_test(planes_and_padded_rows_are_followed),
        cmocka_unit_test(grey_formats_span_the_range),
        cmocka_unit_test(the_camera_writes_into_pinned_memory_where_it_can),
        cmocka_unit_test(what_the_driver_would_change_is_refused),
        cmocka_unit_test(controls_reach_the_driver),
        cmocka_unit_test(damaged_and_dropped_frames_are_counted),
        cmocka_unit_test(a_busy_camera_is_waited_for),
        cmocka_unit_test(a_camera_in_use_can_be_described),
        cmocka_unit_test(the_camera_comes_back_from_every_fault),
        cmocka_unit_test(a_camera_is_followed_to_its_new_number),
        cmocka_unit_test(two_cameras_are_paired_within_the_skew),
    };
    /* It unplugs cameras and changes their settings, which real ones must be spared. */
    if (access("/job", F_OK) != 0 || access("/sys/module/vivid", F_OK) != 0) {
        print_message("skipped: run it through vivid-vm\n");
        return 77;
    }
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
