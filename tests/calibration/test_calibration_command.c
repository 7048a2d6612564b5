/* `saccade calibration`, on the samples and on files as people really wrote them. */
#include "samples.h"
#include "support/process.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

static double number_after(const Process *process, const char *key)
{
    assert_contains(process->output, key);
    return strtod(strchr(strstr(process->output, key), ':') + 1, NULL);
}

static void flags_stand_for_the_keys(void **state)
{
    const Process bare = process_run(SACCADE, "calibration", SAMPLE("opencv.xml"));
    assert_status(&bare, 2);
    assert_contains(bare.errors, "opencv.xml: the baseline of 120.021 has no unit");
    const Process told =
        process_run(SACCADE, "calibration", SAMPLE("opencv.xml"), "--baseline-unit", "mm");
    assert_status(&told, 0);
    assert_near(number_after(&told, "baseline_m"), 0.12002083, 1e-8);
    const Process small =
        process_run(SACCADE, "calibration", SAMPLE("zed.conf"), "--calibration-size=672x376");
    assert_near(number_after(&small, "fx"), 350, 0);
}

static void real_files_give_their_cameras_or_the_cause(void **state)
{
    static const struct {
        const char *files, *flag;
        double fx, baseline_m;
        const char *refusal;
    } cases[] = {
        {"euroc/kimera-d455/*", NULL, 377.229, 0.09494, NULL},
        {"euroc/original/*/*", NULL, 458.654, 0.11008, NULL},
        {"kalibr/equidistant-flat/*", NULL, 608.221, 0.20015, NULL},
        {"kalibr/equidistant-t265/*", NULL, 282.020, 0.06274, NULL},
        {"kalibr/euroc/*", NULL, 458.654, 0.11008, NULL},
        {"kalibr/radtan-hdpr/*", NULL, 832.804, 0.11923, NULL},
        {"kalibr/radtan-kaist-vio/*", NULL, 380.923, 0.04996, NULL},
        {"kitti/odometry-00/*", NULL, 718.856, 0.53717, NULL},
        {"kitti/odometry-no-labels/*", NULL, 718.856, 0.53717, NULL},
        {"kitti/raw/*", NULL, 721.538, 0.53715, NULL},
        {"kitti/raw/*", "--calibration-size=1392x512", 984.244, 0.53717, NULL},
        {"kitti/stereo2012/*", NULL, 718.856, 0.53717, NULL},
        {"opencv/k1-names/*", .refusal = "no unit"},
        {"opencv/k1-names/*", "--baseline-unit=mm", 832.891, 0.06075, NULL},
        {"opencv/m1-names-roi/*", .refusal = "no unit"},
        {"opencv/m1-names-roi/*", "--baseline-unit=0.025", 865.564, 0.06142, NULL},
        {"opencv/own-names/*", .refusal = "no unit"},
        {"opencv/own-names/*", "--baseline-unit=mm", .refusal = "principal point at (-34.6"},
        {"ros/equidistant-mono-alphasense/*", NULL, 701.082, 0, NULL},
        {"ros/equidistant-mono-imx390/*", NULL, 606.723, 0, NULL},
        {"ros/plumb_bob-block-lists/*", NULL, 601.011, 0.10893, NULL},
        {"ros/plumb_bob-positive-tx/*", .refusal = "swapped"},
        {"ros/plumb_bob-positive-tx/*", "--swap-cameras", 622.805, 0.14266, NULL},
        {"ros/plumb_bob-ps4/*", NULL, 427.013, 0.08116, NULL},
        {"ros/plumb_bob-titania/*", NULL, 1734.919, 0.08966, NULL},
        {"ros/rational-mono-tier4/*", NULL, 1519.734, 0, NULL},
        {"ros-json/rational-isaac/*", NULL, 962.416, 0.14964, NULL},
        {"zed/invalid-failed-download/*", .refusal = "download failed"},
        {"zed/old/*", NULL, 700.357, 0.12, NULL},
        {"zed/with-ty-tz/*", NULL, 697.685, 0.12013, NULL},
        {"../rgbd/realsense-chair/*.json", NULL, 383.260, 0.01475, NULL},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        glob_t files;
        assert_int_equal(glob(test_data_path("calibration/%s", cases[i].files), 0, NULL, &files),
                         0);
        const Process run =
            process_run(SACCADE, "calibration", cases[i].flag ? cases[i].flag : "--",
                        files.gl_pathv[0], files.gl_pathv[1]);
        globfree(&files);
        assert_status(&run, cases[i].refusal ? 2 : 0);
        if (cases[i].refusal) assert_contains(run.errors, cases[i].refusal);
        if (cases[i].fx > 0) assert_near(number_after(&run, "fx"), cases[i].fx, 1e-3);
        if (cases[i].baseline_m > 0)
            assert_near(number_after(&run, "baseline_m"), cases[i].baseline_m, 1e-5);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_stand_for_the_keys),
        cmocka_unit_test(real_files_give_their_cameras_or_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
