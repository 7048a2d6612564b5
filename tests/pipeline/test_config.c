/* What a config may look like, and what its mistakes are called. */
#include "base/text.h"
#include "pipeline/pipeline.h"
#include "support/process.h"

#include <glob.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HEAD "name: t\nstages:\n  camera: {type: synthetic, size: 64x48}\n"

/* The camera would be an error of another kind, if it were opened first. */
#define HEAD_WITH_CAMERA                                                                           \
    "name: t\nstages:\n  camera: {type: v4l2, device: /dev/null, size: 64x48}\n"

static const struct {
    const char *text, *message;
} mistakes[] = {
    {HEAD "  f: {type: orb, input: camera, max_feature: 9}\npublish: f",
     "c.yaml:4: stage 'f': unknown key 'max_feature'; did you mean 'max_features'?"},
    {HEAD "  f: {type: orbs, input: camera}",
     "c.yaml:4: stage 'f': unknown type 'orbs'; did you mean 'orb'?"},
    {HEAD "  f: {input: camera}", "c.yaml:4: stage 'f': it needs the key 'type'"},
    {HEAD_WITH_CAMERA "  f:\n    type: orb\n    input: camera\n    max_features: 0",
     "c.yaml:7: stage 'f': max_features is '0', which is out of range: it takes 1 to 65536"},
    {HEAD "  f: {type: orb, input: camera, max_features: 1.5}", "no whole number"},
    {HEAD "  f: {type: orb, input: camera, max_features: 1e99}", "out of range"},
    {HEAD "  f: {type: orb, input: camera, max_features: nan}", "no plain number"},
    {HEAD "  f: {type: orb, input: camera, max_features: [1]}", "a list"},
    {HEAD "  f: {type: orb, input: camera, max_features: }", "empty"},
    {HEAD "  f:\n    type: orb\n    max_skew: 0,5", "with a point for decimals"},
    {HEAD "  f:\n    type: orb\n    type: orb",
     "c.yaml:6: duplicate key 'type': it is on line 5 too"},
    {HEAD "  f:\n    type: orb\n    Type: orb", "c.yaml:6: duplicate key 'Type'"},
    {HEAD "  Camera: {type: synthetic}", "c.yaml:4: duplicate key 'Camera'"},
    {HEAD "Stages: {f: {type: orb}}", "c.yaml:4: duplicate key 'Stages'"},
    {"name: null", "c.yaml:1: name is '', which is empty"},
    {HEAD "  f: {type: images, left: [~]}", "left is '', which is empty"},
    {HEAD "  f: {type: stereo, input: camera, max_skew: 0.01}",
     "c.yaml:4: stage 'f': max_skew does nothing here"},
    {HEAD "  f: {type: push, size: 8x8}\npublish: f",
     "c.yaml:4: stage 'f': only a program that embeds"},
    {HEAD "publish: camera\nbackend: cpu\nsms: 4", "c.yaml:6: a number of SMs needs a GPU"},
    {HEAD "  f: {type: orb}", "c.yaml:4: stage 'f': its input 'input' is missing"},
    {HEAD "  f: {type: orb, input: camra}",
     "c.yaml:4: stage 'f': there is no stage 'camra'; did you mean 'camera'?"},
    {HEAD "  f: {type: orb, input: camera.lft}", "no output 'lft'; did you mean 'left'?"},
    {HEAD "  f: {type: match, input: camera}",
     "c.yaml:4: stage 'f': camera.left is grey8, but 'input' takes orb or sift"},
    {HEAD "  f: {type: orb, input: camera.depth}", "did you mean 'camera.left'?"},
    {HEAD_WITH_CAMERA "  s: {type: stereo, input: camera}",
     "c.yaml:4: stage 's': camera.right is not produced"},
    {HEAD "  a: {type: convert, input: b}\n  b: {type: convert, input: a}",
     "c.yaml:5: stage 'b': its input 'a' in turn depends on 'b', which makes a cycle"},
    {HEAD "  a: {type: convert, input: a}", "cycle"},
    {HEAD_WITH_CAMERA "  r: {type: rectify, input: camera, calibration: none.yaml}",
     "c.yaml:4: stage 'r': calibration: cannot read"},
    {HEAD "publish: [camera.lefft]", "c.yaml:4: publish: 'camera' has no output 'lefft'"},
    {HEAD "publish: [camera, camera.left]", "the same output"},
    {HEAD "publish: camera, camera.right",
     "c.yaml:4: publish: a list needs brackets, as in [camera,"},
    {HEAD "publsh: [camera]", "c.yaml:4: unknown key 'publsh'; did you mean 'publish'?"},
    {HEAD "backend: gpu", "c.yaml:4: backend cannot be 'gpu': it takes auto, cuda, cpu"},
    {HEAD "f: {type: orb}", "c.yaml:4: unknown key 'f'"},
    {HEAD "\tf: {type: orb}", "c.yaml:4: found character that cannot start any token"},
    {HEAD "  f: {type: orb\npublish: f", "from line 4"},
    {HEAD "  status: {type: synthetic}", "built-in topic"},
    {HEAD "  f: {type: orb, input: camera, cpus: [4096]}", "cpus: '4096' is not one of"},
    {HEAD "---\nname: u", "a second document"},
    {HEAD, "nothing is published"},
    {"name: ../t\nstages: {c: {type: synthetic}}", "c.yaml:1: '../t' cannot be a name"},
    {"stages: {c: {type: synthetic}}", "the key 'name' is missing"},
    {"name: t\nstages:\n  - type: synthetic", "with no dash"},
    {"name: t\nstages: {c: {type: synthetic, size: 99999x2}}", "out of range"},
    {"name: t\n", "there are no stages"},
    {"name: caf\xe9\n", "save the file as UTF-8"},
    {"name: &a [*a]", "no complete &a"},
    {"# nothing\n", "the file is empty"},
};

static void each_mistake_is_named_with_its_place(void **state)
{
    for (int i = 0; i < COUNT_OF(mistakes); i++) {
        const Process run =
            process_run(SACCADE, "run", test_scratch_file("c.yaml", mistakes[i].text));
        assert_contains(run.errors, mistakes[i].message);
        assert_status(&run, 2);
    }
}

static char *checked(const char *text)
{
    const Process check =
        process_run(SACCADE, "check", test_scratch_file("c.yaml", text), "--backend", "cpu");
    assert_status(&check, 0);
    return check.output;
}

static void a_config_reads_the_same_however_it_was_saved(void **state)
{
    const char *clean =
        checked(HEAD "  f: {type: orb, input: camera, max_features: 70}\npublish: [f]\n");
    assert_contains(clean, "orb, up to 70, published as t/f");
    static const char *const variants[] = {
        "\xef\xbb\xbfname: t\r\nstages:\r\n  camera: {type: synthetic, size: 64x48}  \r\n\r\n"
        "  f: {type: orb, input: camera, max_features: 70}\r\npublish: [f]",
        "\n\n---\nName: t\rSTAGES:\r  camera: {Type: Synthetic, size: 64 X 48}\r"
        "  f: {type: ORB, input: Camera.Left, max-features: '70'}\rpublish: f\r---\r",
        "{\"name\": \"t\", \"publish\": [\"f\"], \"stages\": {\"camera\": {\"type\": "
        "\"synthetic\", \"size\": "
        "\"64x48\"}, \"f\": {\"type\": \"orb\", \"input\": \"camera\", \"max_features\": 70.0}}}",
        HEAD "\u00a0\u00a0f:\u00a0{type: orb, input: camera, max_features: 70}\npublish: f\u00a0\n",
        HEAD "\t\n  f:\t\n    type: orb \t\n \t\r\n    input: camera\n    max_features: "
             "70\npublish: f\n\t",
        HEAD "  unused: &base {type: orb, input: camera, max_features: 5}\n"
             "  f: {max_features: 70, <<: *base}\npublish: [f]\n",
    };
    for (int i = 0; i < COUNT_OF(variants); i++) assert_string_equal(checked(variants[i]), clean);
}

/* The camera that rectify's plan arrives at depends on numbers from the config and the files. */
static SaccadeCamera rectified_camera(const char *path)
{
    Config config = {0};
    Plan plan = {0};
    assert_ok(config_load(&config, path, &err) &&
              config_override(&config, "rectify.field_of_view=50.5", &err) &&
              plan_make(&plan, &config, NULL, &err));
    const SaccadeCamera camera = plan.order[1]->setup.outputs[0].layout.camera;
    plan_close(&plan);
    config_free(&config);
    return camera;
}

/* An embedding program may have chosen one. */
static void a_locale_with_decimal_commas_changes_nothing(void **state)
{
    static const char *const paths[] = {"config/usb-stereo.yaml", "config/zed.yaml",
                                        "config/replay.yaml"};
    if (TESTS_RUN_SLOWLY ||
        process_run("localedef", "-i", "de_DE", "-f", "UTF-8", test_scratch_path("de")).status != 0)
        skip();
    assert_int_equal(setenv("LOCPATH", test_scratch_path("."), 1), 0);
    for (int i = 0; i < COUNT_OF(paths); i++) {
        const SaccadeCamera plain = rectified_camera(paths[i]);
        assert_non_null(setlocale(LC_ALL, "de"));
        assert_string_equal(localeconv()->decimal_point, ",");
        const SaccadeCamera german = rectified_camera(paths[i]);
        assert_non_null(setlocale(LC_ALL, "C"));
        assert_true(plain.baseline > 0);
        assert_memory_equal(&plain, &german, sizeof plain);
    }
}

static void set_overrides_the_file(void **state)
{
    const char *path = test_scratch_file("c.yaml", HEAD "publish: camera");
    const Process set = process_run(SACCADE, "check", path, "--set", "camera.size=32x20", "--set",
                                    "publish=[camera.right]", "--set=name=u");
    assert_contains(set.output, "right: grey8, 32x20, published as u/camera.right");
    const Process spaced = process_run(SACCADE, "check", path, "--set", "camera.size = 32x20");
    assert_contains(spaced.output, "grey8, 32x20");
    const Process unset = process_run(SACCADE, "check", path, "--set", "camera.size=null");
    assert_contains(unset.output, "grey8, 640x360");
    const Process absent = process_run(SACCADE, "check", path, "--set", "camera.fsp=null");
    assert_contains(absent.errors, "--set camera.fsp: there is no key 'fsp'");
    const Process wrong = process_run(SACCADE, "check", path, "--set", "camera.sise=1x1");
    assert_status(&wrong, 2);
    assert_contains(wrong.errors, "--set camera.sise: stage 'camera': unknown key 'sise'");
}

static void assert_repeat_refused(const char *head, const char *format, int count,
                                  const char *message)
{
    const char *path = test_scratch_path("large.yaml");
    FILE *file = fopen(path, "we");
    if (!file) test_fail("cannot write %s", path);
    fputs(head, file);
    for (int i = 0; i < count; i++) fprintf(file, format, i + 1, i, i, i);
    assert_int_equal(fclose(file), 0);
    /* Sanitizers and emulators reserve far more address space than the program would. */
    const Process run = TESTS_RUN_SLOWLY ? process_run(SACCADE, "check", path)
                                         : process_run("prlimit", "--as=400000000", "--cpu=5",
                                                       SACCADE, "check", path);
    assert_contains(run.errors, message);
    assert_status(&run, 2);
}

static void input_past_a_limit_is_refused_in_little_time_and_memory(void **state)
{
    assert_repeat_refused("", "# a line of comment\n", 100000, "larger than the limit");
    assert_repeat_refused("name: ", "[", 500000, "nested deeper than the limit");
    assert_repeat_refused(HEAD, "  s%d: {type: synthetic}\n", 200, "limit of 128 stages");
    assert_repeat_refused("", "k%d: 1\n", 50000, "at most 256 keys");
    assert_repeat_refused("name:\n- &a0 x\n", "- &a%d [*a%d, *a%d, *a%d]\n", 100,
                          "only plain values");
    assert_repeat_refused("name:\n- &a0 x\n", "- &a%d [*a%d, *a%d, *a%d]\n", 1000,
                          "anchors and aliases");
    assert_repeat_refused("publish:\n", "- %d\n", 100000, "longer than the limit");
}

static void the_doctor_expects_no_frames_of_a_push_stage(void **state)
{
    const char *path = test_scratch_file("c.yaml", HEAD "  f: {type: push, size: 8x8}\npublish: f");
    const Process doctor = process_run(SACCADE, "doctor", path, "--backend", "cpu");
    assert_contains(doctor.output, "is valid");
    assert_null(strstr(doctor.output, "no frame came"));
}

static void every_shipped_config_is_valid(void **state)
{
    glob_t configs;
    bool lacks_gstreamer = false;
    assert_int_equal(glob("config/*.yaml", 0, NULL, &configs), 0);
    for (size_t i = 0; i < configs.gl_pathc; i++) {
        const Process check =
            process_run(SACCADE, "check", configs.gl_pathv[i], "--backend", "cpu");
        if (strstr(check.errors, "has no GStreamer") ||
            strstr(check.errors, "no element \"rtspsrc\""))
            lacks_gstreamer = true;
        else
            assert_status(&check, 0);
    }
    globfree(&configs);
    if (lacks_gstreamer) skip();
}

static void the_reference_page_is_what_the_key_tables_give(void **state)
{
    Arena arena = {0};
    const char *page = NULL;
    assert_ok(page = text_read_file(&arena, "docs/config.md", MAX_CONFIG_BYTES, &err));
    if (strcmp(process_run(SACCADE, "keys").output, page) != 0)
        test_fail("docs/config.md is out of date: run 'make reference'");
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_mistake_is_named_with_its_place),
        cmocka_unit_test(a_config_reads_the_same_however_it_was_saved),
        cmocka_unit_test(a_locale_with_decimal_commas_changes_nothing),
        cmocka_unit_test(set_overrides_the_file),
        cmocka_unit_test(input_past_a_limit_is_refused_in_little_time_and_memory),
        cmocka_unit_test(the_doctor_expects_no_frames_of_a_push_stage),
        cmocka_unit_test(every_shipped_config_is_valid),
        cmocka_unit_test(the_reference_page_is_what_the_key_tables_give),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
