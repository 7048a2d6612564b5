/* The configs and commands that the README and the getting-started page show. */
#include "base/limits.h"
#include "base/text.h"
#include "support/process.h"

#include <string.h>

static char *first_yaml_block(Arena *arena, const char *page)
{
    static const char opening[] = "```yaml\n";
    char *text = NULL;
    assert_ok(text = text_read_file(arena, page, MAX_CONFIG_BYTES, &err));
    char *block = strstr(text, opening);
    char *end = block ? strstr(block + strlen(opening), "```") : NULL;
    if (!end) test_fail("%s shows no config", page);
    *end = '\0';
    return block + strlen(opening);
}

#define CAMERA                                                                                     \
    "{camera_model: pinhole, intrinsics: [700, 700, 640, 360], resolution: [1280, 720], "          \
    "distortion_model: radtan, distortion_coeffs: [-0.1, 0.01, 0, 0]"

static void the_first_config_is_valid_as_shown(void **state)
{
    static const char *const pages[] = {"README.md", "docs/getting-started.md"};
    const char *calibration = test_scratch_file(
        "camchain.yaml",
        "cam0: " CAMERA "}\ncam1: " CAMERA
        ", T_cn_cnm1: [[1, 0, 0, -0.12], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]}\n");
    assert_contains(process_run(SACCADE, "calibration", calibration).output,
                    "\"baseline_m\": 0.12");
    for (int i = 0; i < COUNT_OF(pages); i++) {
        Arena arena = {0};
        const char *config = test_scratch_file("front.yaml", first_yaml_block(&arena, pages[i]));
        const Process check = process_run(SACCADE, "check", config);
        assert_status(&check, 0);
        assert_contains(check.output, "depth, 1280x720, published as front/stereo.depth");
        arena_free(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_first_config_is_valid_as_shown)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
