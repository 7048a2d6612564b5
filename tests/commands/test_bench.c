/* That `saccade bench` gives its figures, whatever they are, and leaves nothing behind. */
#include "support/process.h"

#include <stdlib.h>
#include <sys/stat.h>

static void suites_report_and_clean_up(void **state)
{
    if (TESTS_RUN_SLOWLY) skip(); /* it forks with threads running, which sanitizers refuse */
    const char *temporary = test_scratch_path("tmp");
    assert_int_equal(mkdir(temporary, 0700) | setenv("TMPDIR", temporary, 1), 0);
    const Process run = process_run(SACCADE, "bench", "--backend", "cpu", "--milliseconds", "1",
                                    "--json", "--only", "convert,transport,commands");
    assert_status(&run, 0);
    assert_contains(run.output, "\"pixels\": 921600");
    assert_contains(run.output, "wake: poll against the futex");
    assert_contains(run.output, "with 8 waiting reader(s)");
    assert_contains(run.output, "command match 1280x720");
    assert_int_equal(count_entries(temporary) + count_entries(test_scratch_path("run")), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(suites_report_and_clean_up)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
