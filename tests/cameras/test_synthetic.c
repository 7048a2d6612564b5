/* Other tests take the synthetic camera's depth and pose as the truth, so they must agree with its
 * pictures. */
#include "base/clock.h"
#include "capturing.h"
#include "support/picture.h"
#include "support/scene.h"

#include <math.h>
#include <string.h>

static const SyntheticRig RIG = {.width = 322, .height = 181};

static Image new_image(SaccadeFormat format)
{
    Image image = image_describe(RIG.width, RIG.height, format);
    assert_ok(image.data = test_memory.alloc(test_memory.owner, image_bytes(&image), &err));
    return image;
}

static SyntheticFrame render(const SyntheticRig *rig, uint64_t number)
{
    const SyntheticFrame frame = {new_image(SACCADE_GREY8), new_image(SACCADE_GREY8),
                                  new_image(SACCADE_RGB8), new_image(SACCADE_DEPTH)};
    Synthetic *scene;
    assert_ok(scene = synthetic_create(rig, &err));
    synthetic_render(scene, number, &frame);
    synthetic_free(scene);
    return frame;
}

/* The mean difference between each left pixel and where a camera at `to` should see it, were its
 * picture moved by (dx, dy). */
static double mismatch(const SyntheticFrame *frame, SyntheticPose from, const Image *seen,
                       SyntheticPose to, double dx, double dy)
{
    const SaccadeCamera camera = synthetic_camera(&RIG, SYNTHETIC_LEFT);
    double sum = 0;
    int count = 0;
    for (int y = 0; y < RIG.height; y++)
        for (int x = 0; x < RIG.width; x++) {
            double at[2];
            scene_follow(&camera, &from, &to, x, y, IMAGE_ROW(float, frame->depth, y)[x], at);
            const double u = at[0] + dx, v = at[1] + dy;
            if (!(u >= 0 && v >= 0 && u < RIG.width - 1 && v < RIG.height - 1)) continue;
            sum += fabs(picture_between(seen, u, v, 0) - IMAGE_ROW(uint8_t, frame->left, y)[x]);
            count++;
        }
    assert_true(count > RIG.width * RIG.height / 2);
    return sum / count;
}

static void assert_seen_from(const SyntheticFrame *frame, SyntheticPose from, const Image *seen,
                             SyntheticPose to)
{
    const double nudges[][2] = {{0.2, 0}, {-0.2, 0}, {0, 0.2}, {0, -0.2}};
    const double best = mismatch(frame, from, seen, to, 0, 0);
    assert_true(best < 6);
    for (int i = 0; i < COUNT_OF(nudges); i++)
        assert_true(mismatch(frame, from, seen, to, nudges[i][0], nudges[i][1]) > best);
}

static void the_right_eye_is_where_depth_baseline_and_tilt_say(void **state)
{
    for (int tilt = 0; tilt <= 2; tilt += 2) {
        const SyntheticRig rig = {RIG.width, RIG.height, tilt};
        const SyntheticFrame frame = render(&rig, 100 * (uint64_t)tilt);
        const double c = cos(tilt * M_PI / 180), s = sin(tilt * M_PI / 180);
        const SyntheticPose left = {{1, 0, 0, 0, 1, 0, 0, 0, 1}, {0}};
        const SyntheticPose right = {{1, 0, 0, 0, c, s, 0, -s, c},
                                     {synthetic_camera(&rig, SYNTHETIC_RIGHT).baseline}};
        assert_seen_from(&frame, left, &frame.right, right);
    }
}

static void a_later_frame_is_where_its_pose_says(void **state)
{
    const SyntheticFrame first = render(&RIG, SYNTHETIC_LAP - 2), later = render(&RIG, 2);
    assert_seen_from(&first, synthetic_pose(SYNTHETIC_LAP - 2), &later.left, synthetic_pose(2));
}

static void the_bytes_are_the_same_on_every_processor(void **state)
{
    const SyntheticFrame frame = render(&RIG, 333);
    const Image images[] = {frame.left, frame.right, frame.color, frame.depth};
    uint32_t hash = 0;
    for (int i = 0; i < COUNT_OF(images); i++)
        for (size_t k = 0; k < image_bytes(&images[i]); k++)
            hash = hash * 31 + ((const uint8_t *)images[i].data)[k];
    assert_int_equal(hash, 0x561a9224);
}

static void the_stage_plays_its_loop_back_and_forth(void **state)
{
    Kept ports[] = {
        {.port = "a.left"}, {.port = "a.right"}, {.port = "a.color"}, {.port = "a.depth"}};
    assert_ok(run_stages("a: {type: synthetic, size: 322x181, fps: 0, frames: 6, loop: 3}",
                         BACKEND_AUTO, MAX_KEPT, ports, COUNT_OF(ports), &err));
    assert_int_equal(ports[0].count, 6);
    const SyntheticFrame one = render(&RIG, 1);
    const Image images[] = {one.left, one.right, one.color, one.depth};
    for (int index = 1; index < 6; index += 2) /* of 0 1 2 1 0 1 */
        for (int i = 0; i < COUNT_OF(ports); i++) assert_kept_image(&ports[i], index, &images[i]);
    assert_true(ports[1].layout.camera.rectified && ports[1].layout.camera.translation[0] > 0);
}

static void a_paced_camera_does_not_wait_and_counts_what_went_by(void **state)
{
    const SyntheticSettings settings = {.rig = RIG, .fps = 1000};
    Watch watch = {0};
    assert_ok(watch.driver = synthetic_driver(&settings, test_memory, &err));
    watch_until(&watch, CAPTURE_FRAME);
    clock_sleep_until(clock_now_ns() + 20 * NS_PER_MS);
    watch_until(&watch, CAPTURE_FRAME);
    assert_true(watch.missed >= 19);
    const Image expected = render(&RIG, 1 + watch.missed).left;
    assert_memory_equal(watch.capture.images[0].planes[0], expected.data, image_bytes(&expected));
    watch_close(&watch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_right_eye_is_where_depth_baseline_and_tilt_say),
        cmocka_unit_test(a_later_frame_is_where_its_pose_says),
        cmocka_unit_test(the_bytes_are_the_same_on_every_processor),
        cmocka_unit_test(the_stage_plays_its_loop_back_and_forth),
        cmocka_unit_test(a_paced_camera_does_not_wait_and_counts_what_went_by),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
