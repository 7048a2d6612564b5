/* Real pipelines, through the driver and through the stage. */
#include "base/clock.h"
#include "base/payload.h"
#include "capturing.h"
#include "support/rig.h"

#include <stdio.h>
#include <string.h>

/* 322 pixels make GStreamer pad the rows of most formats. */
static void every_format_gives_the_same_colors(void **state)
{
    needs_elements("videotestsrc");
    static const char *const kinds[] = {"raw,format=NV12,colorimetry=bt601",
                                        "raw,format=NV12,colorimetry=bt709",
                                        "raw,format=I420",
                                        "raw,format=YV12",
                                        "raw,format=YUY2",
                                        "raw,format=UYVY",
                                        "raw,format=RGB",
                                        "raw,format=BGR",
                                        "raw,format=RGBA",
                                        "raw,format=BGRx",
                                        "raw,format=Y444",
                                        "raw,format=I420_10LE",
                                        "raw,format=ARGB",
                                        "bayer,format=rggb",
                                        "bayer,format=grbg",
                                        "bayer,format=gbrg",
                                        "bayer,format=bggr"};
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        char pipeline[256];
        snprintf(pipeline, sizeof pipeline,
                 "videotestsrc pattern=smpte100 num-buffers=2 ! video/x-%s,width=322,height=90",
                 kinds[i]);
        Kept color = {.port = "a.color"};
        assert_ok(run_pipeline(pipeline, "", BACKEND_CPU, &color, 1, &err));
        assert_int_equal(color.count, 2);
        assert_color_bars(&color, 7, 6, kinds[i]);
    }
}

static void range_and_matrix_come_from_the_caps(void **state)
{
    needs_elements("videotestsrc", "videoconvert");
    static const char *const colorimetries[] = {"bt601", "bt709", "1:4:0:0", "1:3:0:0", "bt2020"};
    const int expected[3] = {0xb0, 0x70, 0x30};
    for (int i = 0; i < COUNT_OF(colorimetries); i++) {
        char pipeline[256];
        snprintf(pipeline, sizeof pipeline,
                 "videotestsrc pattern=solid-color foreground-color=0xffb07030 num-buffers=1 ! "
                 "video/x-raw,format=RGB,width=16,height=16 ! videoconvert ! "
                 "video/x-raw,format=YUY2,colorimetry=(string)%s",
                 colorimetries[i]);
        Kept color = {.port = "a.color"};
        assert_ok(run_pipeline(pipeline, "", BACKEND_CPU, &color, 1, &err));
        for (int c = 0; c < 3; c++)
            assert_in_range(((uint8_t *)color.blocks[0])[c], expected[c] - 3, expected[c] + 3);
    }
}

/* Three frames of 16-bit counts with rows of 8, padded to 12, that tell frame, row and column. */
static const char *write_counts(void)
{
    uint16_t counts[3][4][12];
    for (int i = 0; i < 3 * 4 * 12; i++)
        counts[i / 48][i / 12 % 4][i % 12] =
            (uint16_t)(1000 * (i / 48) + 100 * (i / 12 % 4) + i % 12);
    FILE *file = fopen(test_scratch_path("counts.raw"), "wb");
    assert_true(file && fwrite(counts, sizeof counts, 1, file) == 1 && fclose(file) == 0);
    return "filesrc location=counts.raw ! rawvideoparse format=gray16-le width=8 height=4 "
           "framerate=10/1 plane-strides=<24> frame-size=96";
}

static int count_at(const Kept *kept, int frame, int x, int y)
{
    return IMAGE_ROW(uint16_t, payload_image(kept->blocks[frame], &kept->layout), y)[x];
}

static void eyes_and_depth_come_from_their_places(void **state)
{
    needs_elements("filesrc", "rawvideoparse");
    static const struct {
        const char *keys;
        int left, right; /* at (2, 1) of frame 2 */
    } cases[] = {{"grey_bits: 16, layout: side-by-side,", 2102, 2106},
                 {"grey_bits: 16, layout: top-bottom,", 2102, 2302},
                 {"grey_bits: 16, layout: interleaved,", 2202, 2302}};
    const char *pipeline = write_counts();
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Kept eyes[] = {{.port = "a.left"}, {.port = "a.right"}};
        assert_ok(run_pipeline(pipeline, cases[i].keys, BACKEND_AUTO, eyes, 2, &err));
        assert_int_equal(count_at(&eyes[0], 2, 2, 1), cases[i].left);
        assert_int_equal(count_at(&eyes[1], 2, 2, 1), cases[i].right);
    }
    Kept depth = {.port = "a.depth"};
    assert_ok(run_pipeline(pipeline, "depth_unit: 0.001,", BACKEND_AUTO, &depth, 1, &err));
    assert_int_equal(count_at(&depth, 1, 7, 3), 1307);
    assert_true(depth.layout.format == SACCADE_DEPTH16 && depth.layout.depth_unit == 0.001);
}

static void a_clip_is_replayed_whole_with_its_own_times(void **state)
{
    needs_elements("videotestsrc", "jpegenc", "avimux", "avidemux", "jpegdec", "decodebin");
    char maker[512];
    snprintf(maker, sizeof maker,
             "videotestsrc pattern=smpte100 num-buffers=25 ! video/x-raw,format=I420,width=224,"
             "height=96,framerate=25/1 ! tee name=t ! queue ! jpegenc ! avimux ! filesink "
             "location=%s t. ! queue",
             test_scratch_path("clip.avi"));
    assert_ok(run_pipeline(maker, "", BACKEND_CPU, &(Kept){.port = "a"}, 1, &err));

    const char *player = "filesrc location=clip.avi ! decodebin";
    Kept color = {.port = "a.color"};
    assert_ok(run_pipeline(player, "", BACKEND_CPU, &color, 1, &err));
    assert_int_equal(color.count, 25);
    assert_int_equal(color.layout.camera.width, 224);
    for (int i = 0; i < color.count; i++) {
        assert_int_equal(color.stamps[i].frame, i);
        assert_int_equal(color.stamps[i].source_ns, i * 40 * NS_PER_MS);
    }
    assert_color_bars(&color, 7, 24, "the clip");

    Kept paced = {.port = "a"};
    const int64_t start_ns = clock_now_ns();
    assert_ok(run_pipeline(player, "pace: recorded,", BACKEND_CPU, &paced, 1, &err));
    assert_true(paced.count > 0 && clock_now_ns() - start_ns >= 24 * 40 * NS_PER_MS);
}

static void pipelines_are_taken_as_they_are_pasted(void **state)
{
    needs_elements("videotestsrc", "videoconvert", "rawvideoparse");
    test_scratch_file("my frame.raw", "12345678");
    static const char *const pasted[] = {
        "gst-launch-1.0 -e -v videotestsrc ! video/x-raw,width=4,height=2",
        "videotestsrc \\\n  ! 'video/x-raw, width=4, height=2' ! \\\n  videoconvert",
        "videotestsrc \\ ! video/x-raw,width=\\(int\\)4,height=2 ! \\ appsink",
        "videotestsrc ! capsfilter caps='video/x-raw, width=4, height=2'",
        "videotestsrc ! appsink caps=\"video/x-raw, format=BGR, width=4, height=2\" drop=1",
        "videotestsrc ! video/x-raw, width=(int)4, height=(int)2 ! appsink name=x max-buffers=1",
        "filesrc location='my frame.raw' ! rawvideoparse format=gray8 width=4 height=2"};
    for (int i = 0; i < COUNT_OF(pasted); i++) {
        const GstreamerSettings settings = {.pipeline = pasted[i],
                                            .folder = test_scratch_path("%s", "")};
        GstreamerOutline outline;
        assert_ok(gstreamer_outline(&settings, &outline, &err));
        assert_int_equal(outline.width, strstr(pasted[i], "video/") ? 4 : 0);
        Watch watch = {0};
        assert_ok(watch.driver = gstreamer_driver(&settings, &err));
        watch_until(&watch, CAPTURE_FRAME);
        assert_int_equal(watch.capture.images[0].width, 4);
        watch_close(&watch);
    }
}

static void caps_may_change_on_the_way(void **state)
{
    needs_elements("videotestsrc", "concat");
#define CLIP(fields) "videotestsrc pattern=smpte100 num-buffers=1 ! video/x-raw,height=16," fields
    Kept color = {.port = "a.color"};
    assert_ok(run_pipeline(CLIP("width=70,format=Y444 ! c.sink_0 ")
                               CLIP("width=70,format=NV12 ! c.sink_1 concat name=c"),
                           "", BACKEND_CPU, &color, 1, &err));
    for (assert_int_equal(color.count, 2); color.count; color.count--)
        assert_color_bars(&color, 7, 6, "either format");
    assert_refused(run_pipeline(CLIP("width=80 ! c.sink_0 ")
                                    CLIP("width=70 ! c.sink_1 concat name=c"),
                                "size: 80x16,", BACKEND_CPU, &color, 1, &err),
                   "70x16, not 80x16");
}

static void mistakes_name_their_fix(void **state)
{
    needs_elements("videotestsrc", "jpegenc", "decodebin", "rtspsrc");
    test_scratch_file("notes.txt", "This is no video at all, but some lines of text.\n");
    static const char *const cases[][3] = {
        {"vidotestsrc", "", "no element \"vidotestsrc\""},
        {"videotestsrc patern=1", "", "patern"},
        {"videotestsrc ! fakesink", "", "leave out the sink"},
        {"filesrc location='clip", "", "quote"},
        {"rtspsrc ! decodebin", "size: 64x64,", "needs a location"},
        {"uridecodebin uri=clip.mp4", "", "file:///"},
        {"filesrc location=rtsp://me:p@ss@camera/a?pwd=secret&b", "",
         "rtsp://me:***@camera/a?pwd=***&b"},
        {"queue", "", "needs a source"},
        {"videotestsrc is-live=true", "", "add `size`"},
        {"videotestsrc is-live=true ! jpegenc", "size: 64x64,", "! decodebin"},
        {"videotestsrc is-live=true ! video/x-raw,width=32,height=16", "size: 64x64,",
         "write `size: 32x16`"},
        {"videotestsrc ! video/x-raw,width=99999,height=2", "", "1 to 8192"},
        {"nvarguscamerasrc ! 'video/x-raw(memory:NVMM),width=64,height=64' ! appsink", "",
         "! nvvidconv"},
        {"filesrc location=absent.mp4 ! decodebin", "", "absent.mp4: No such file"},
        {"filesrc location=notes.txt ! decodebin", "", "typefind: Could not determine"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Error err = {0};
        assert_false(
            run_pipeline(cases[i][0], cases[i][1], BACKEND_CPU, &(Kept){.port = "a"}, 1, &err));
        assert_contains(err.text, cases[i][2]);
        assert_int_equal(err.kind, ERROR_INPUT);
    }
    assert_refused(run_pipeline("videotestsrc ! video/x-raw,format=GRAY8", "depth_unit: 0.001,",
                                BACKEND_CPU, &(Kept){.port = "a.depth"}, 1, &err),
                   "8-bit");
}

/* Such a buffer holds a descriptor, and can get past an appsink that has caps of its own. */
static void nvmm_is_never_read_as_pixels(void **state)
{
    needs_elements("fakesrc");
    Watch watch = watch_live("fakesrc sizetype=fixed sizemax=64 ! "
                             "video/x-raw(memory:NVMM),format=GRAY8,width=8,height=8,"
                             "framerate=0/1 ! appsink caps=video/x-raw(memory:NVMM)",
                             60);
    watch_until(&watch, CAPTURE_FAILED);
    assert_contains(watch.error.text, "nvvidconv");
    watch_close(&watch);
}

static void short_buffers_are_counted_as_damaged(void **state)
{
    needs_elements("fakesrc");
    Watch watch = watch_live("fakesrc sizetype=fixed sizemax=63 num-buffers=5 ! "
                             "video/x-raw,format=GRAY8,width=8,height=8,framerate=0/1",
                             60);
    for (CaptureStatus status; (status = watch_step(&watch)) != CAPTURE_END;)
        assert_int_equal(status, CAPTURE_WAITING);
    assert_true(watch.damaged > 0 && watch.damaged + watch.missed == 5);
    watch_close(&watch);
}

static void a_slow_reader_gets_the_newest_frame_and_a_true_count(void **state)
{
    needs_elements("videotestsrc");
    Watch watch = watch_live("videotestsrc is-live=true num-buffers=40 ! "
                             "video/x-raw,width=32,height=32,framerate=200/1",
                             60);
    watch_until(&watch, CAPTURE_FRAME);
    const int64_t first_ns = watch.capture.times.capture_ns;
    const unsigned missed_first = watch.missed;
    unsigned frames = 1;
    for (CaptureStatus status; (status = watch_step(&watch)) != CAPTURE_END;) {
        if (status != CAPTURE_FRAME) continue;
        /* Its stamp says which of the source's frames it is. */
        const int64_t number = frames++ + watch.missed - missed_first;
        assert_int_equal(watch.capture.times.capture_ns - first_ns, number * 5 * NS_PER_MS);
        clock_sleep_until(clock_now_ns() + 100 * NS_PER_MS);
    }
    assert_int_equal(frames + watch.missed, 40);
    assert_true(watch.missed > 0);
    watch_close(&watch);
}

/* A decoder does not pass on the frames' numbers, so there only their stamps tell. */
static void frames_lost_inside_the_pipeline_are_counted(void **state)
{
    needs_elements("videotestsrc", "identity", "jpegenc", "jpegdec");
    static const char *const losers[] = {"identity drop-probability=0.4",
                                         "jpegenc ! identity drop-probability=0.4 ! jpegdec"};
    for (int i = 0; i < COUNT_OF(losers); i++) {
        char pipeline[256];
        snprintf(pipeline, sizeof pipeline,
                 "videotestsrc is-live=true ! video/x-raw,format=I420,width=32,height=32,"
                 "framerate=200/1 ! %s",
                 losers[i]);
        Watch watch = watch_live(pipeline, 60);
        watch_until(&watch, CAPTURE_FRAME);
        const int64_t first_ns = watch.capture.times.capture_ns;
        watch.missed = 0;
        for (int frames = 1; watch.missed < 10; frames++) {
            watch_until(&watch, CAPTURE_FRAME);
            assert_int_equal(watch.capture.times.capture_ns - first_ns,
                             (frames + watch.missed) * 5 * NS_PER_MS);
        }
        watch_close(&watch);
    }
}

static void a_pipeline_that_breaks_is_started_again(void **state)
{
    needs_elements("videotestsrc", "identity");
    Watch watch = watch_live("videotestsrc is-live=true ! video/x-raw,width=32,height=32 ! "
                             "identity error-after=3",
                             60);
    for (int round = 0; round < 2; round++) {
        watch_until(&watch, CAPTURE_FRAME);
        watch_until(&watch, CAPTURE_LOST);
        assert_contains(watch.error.text, "identity: Failed after iterations");
    }
    watch_close(&watch);
}

static void assert_same_results(const Kept *cpu, const Kept *gpu, int count)
{
    assert_true(cpu->count == count && gpu->count == count);
    for (int i = 0; i < count && cpu->layout.format == SACCADE_ORB; i++) {
        const Features a = features_view(cpu->blocks[i], SACCADE_ORB, (int)cpu->layout.capacity);
        const Features b = features_view(gpu->blocks[i], SACCADE_ORB, (int)cpu->layout.capacity);
        assert_true(a.header->count > 0 && a.header->count == b.header->count);
        assert_memory_equal(a.keypoints, b.keypoints, a.header->count * sizeof *a.keypoints);
        assert_memory_equal(a.descriptors, b.descriptors, a.header->count * SACCADE_ORB_BYTES);
    }
    for (int i = 0; i < count && cpu->layout.format != SACCADE_ORB; i++) {
        const Image expected = payload_image(cpu->blocks[i], &cpu->layout);
        assert_kept_image(gpu, i, &expected);
    }
}

/* The picture moves, so a frame that was overwritten before the GPU had read it would differ. */
static void the_gpu_gets_the_same_bytes(void **state)
{
    needs_elements("videotestsrc");
    skip_without_gpu();
    static const char *const kinds[] = {"raw,format=NV12", "raw,format=YUY2", "raw,format=BGRx",
                                        "raw,format=GRAY8", "bayer,format=grbg"};
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        char stages[512];
        snprintf(stages, sizeof stages,
                 "a: {type: gstreamer, layout: side-by-side, pipeline: \"videotestsrc "
                 "horizontal-speed=3 num-buffers=12 ! video/x-%s,width=644,height=242\"}\n"
                 "  b: {type: orb, input: a.right, max_features: 200}\n"
                 "  c: {type: stereo, input: a, disparities: 32}",
                 kinds[i]);
        Kept ports[2][4];
        for (int side = 0; side < 2; side++) {
            const Kept wanted[] = {
                {.port = "a.left"}, {.port = "a.color"}, {.port = "b"}, {.port = "c.disparity"}};
            memcpy(ports[side], wanted, sizeof wanted);
            assert_ok(run_stages(stages, side ? BACKEND_CUDA : BACKEND_CPU, MAX_KEPT, ports[side],
                                 4, &err));
        }
        for (int port = 0; port < 4; port++)
            assert_same_results(&ports[0][port], &ports[1][port], 12);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_gives_the_same_colors),
        cmocka_unit_test(range_and_matrix_come_from_the_caps),
        cmocka_unit_test(eyes_and_depth_come_from_their_places),
        cmocka_unit_test(a_clip_is_replayed_whole_with_its_own_times),
        cmocka_unit_test(pipelines_are_taken_as_they_are_pasted),
        cmocka_unit_test(caps_may_change_on_the_way),
        cmocka_unit_test(mistakes_name_their_fix),
        cmocka_unit_test(nvmm_is_never_read_as_pixels),
        cmocka_unit_test(short_buffers_are_counted_as_damaged),
        cmocka_unit_test(a_slow_reader_gets_the_newest_frame_and_a_true_count),
        cmocka_unit_test(frames_lost_inside_the_pipeline_are_counted),
        cmocka_unit_test(a_pipeline_that_breaks_is_started_again),
        cmocka_unit_test(the_gpu_gets_the_same_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
