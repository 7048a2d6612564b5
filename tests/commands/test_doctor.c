#include "cli/doctor/report.h"
#include "support/process.h"

#include <stdlib.h>
#include <string.h>

/* The report breaks its lines anywhere. */
static char *unwrap(char *text)
{
    char *to = text;
    for (const char *from = text; *from; from++) {
        const bool blank = *from == ' ' || *from == '\n';
        if (!blank || (to > text && to[-1] != ' ')) *to++ = (char)(blank ? ' ' : *from);
    }
    *to = '\0';
    return text;
}

static void assert_doctor_says(const char *config, const char *setting, int status,
                               const char *words)
{
    const Process doctor =
        process_run(SACCADE, "doctor", config, "--backend", "cpu", "--set", setting);
    assert_contains(unwrap(doctor.output), words);
    /* The machine may have problems of its own. */
    if (status || !strstr(doctor.output, "PROBLEM")) assert_status(&doctor, status);
}

static void a_config_is_tried(void **state)
{
    const char *absent = "camera.device=/dev/no-such-camera";
    assert_doctor_says("config/demo.yaml", "camera.size=64x48", 0, " frames at ");
    assert_doctor_says("config/demo.yaml", "camera.sise=64x48", 2, "did you mean 'size'");
    assert_doctor_says("config/zed.yaml", absent, 1,
                       "PROBLEM source camera: /dev/no-such-camera: cannot open");
    assert_doctor_says("config/zed.yaml", absent, 1, "placeholder-zed.conf is made up");
}

static void a_calibration_is_summed_up(void **state)
{
    test_scratch_file("calib.txt",
                      "P0: 40 0 32 0 0 40 24 0 0 0 1 0\nP1: 40 0 32 -4.8 0 40 24 0 0 0 1 0\n");
    const char *config = test_scratch_file(
        "own.yaml",
        "name: own\nstages:\n  camera: {type: synthetic}\n"
        "  pair: {type: rectify, input: camera, calibration: calib.txt}\npublish: [pair]\n");
    assert_doctor_says(config, "camera.size=64x48", 0, "120.0 mm apart");
}

static void a_runtime_folder_that_cannot_be_made_is_a_problem(void **state)
{
    use_private_runtime_folder();
    assert_int_equal(setenv("SACCADE_RUNTIME_DIR", "/no-such/folder", 1), 0);
    const Process doctor = process_run(SACCADE, "doctor");
    assert_int_equal(setenv("SACCADE_RUNTIME_DIR", test_scratch_path("run"), 1), 0);
    assert_status(&doctor, 1);
    assert_contains(unwrap(doctor.output), "no socket can be made in /no-such/folder");
}

static void assert_jetson_is(const char *words)
{
    char text[4096] = "";
    Report report = {.out = fmemopen(text, sizeof text, "w")};
    assert_non_null(report.out);
    examine_jetson(&report, test_scratch_path("jetson"));
    fclose(report.out);
    arena_free(&report.arena);
    assert_contains(unwrap(text), words);
}

static void a_jetson_is_told_its_fastest_mode(void **state)
{
    const Process made = process_run("mkdir", "-p", test_scratch_path("jetson/etc"),
                                     test_scratch_path("jetson/var/lib/nvpmodel"),
                                     test_scratch_path("jetson/sys/class/devfreq/17000000.gpu"));
    assert_status(&made, 0);
    test_scratch_file("jetson/etc/nv_tegra_release", "# R35 (release), REVISION: 6.0\n");
    assert_jetson_is("Jetson Linux 35 is too old");
    assert_jetson_is("power mode unknown");

    test_scratch_file(
        "jetson/etc/nvpmodel.conf",
        "# < POWER_MODEL ID=id_num NAME=mode_name >\n< PARAM TYPE=FILE NAME=CPU_ONLINE >\n"
        "< POWER_MODEL ID=0 NAME=15W >\n< POWER_MODEL ID=1 NAME=25W >\n"
        "< POWER_MODEL ID=8 NAME=MAXN_SUPER >\n< POWER_MODEL ID=3 NAME=7W >\n");
    test_scratch_file("jetson/var/lib/nvpmodel/status", "pmode:0001 fmode:quiet\n");
    assert_jetson_is(
        "25W. If the supply and the cooling allow, MAXN_SUPER is faster: `sudo nvpmodel -m 8`");
    test_scratch_file("jetson/var/lib/nvpmodel/status", "pmode:0008\n");
    assert_jetson_is("ok power mode MAXN_SUPER");

    test_scratch_file("jetson/sys/class/devfreq/17000000.gpu/min_freq", "306000000\n");
    test_scratch_file("jetson/sys/class/devfreq/17000000.gpu/max_freq", "1020000000\n");
    assert_jetson_is("varies from 306 to 1020 MHz");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_config_is_tried),
        cmocka_unit_test(a_calibration_is_summed_up),
        cmocka_unit_test(a_runtime_folder_that_cannot_be_made_is_a_problem),
        cmocka_unit_test(a_jetson_is_told_its_fastest_mode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
