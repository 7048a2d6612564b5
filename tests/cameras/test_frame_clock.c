#include "base/clock.h"
#include "base/random.h"
#include "drivers/frame_clock.h"
#include "support/test.h"

#define START_NS (1000 * NS_PER_S)
#define PERIOD_NS (20 * NS_PER_MS)

static int64_t capture_of(FrameClock *clock, int64_t stamp_ns, int64_t arrival_ns)
{
    return frame_clock_capture(clock, stamp_ns, arrival_ns - NS_PER_S, arrival_ns);
}

static void monotonic_stamps_are_kept(void **state)
{
    FrameClock clock = {0};
    for (int64_t taken = START_NS; taken < START_NS + NS_PER_S; taken += PERIOD_NS)
        assert_int_equal(capture_of(&clock, taken, taken + 7 * NS_PER_MS), taken);
}

/* Frames take 5 to 15 ms to arrive, from a clock that is far off and drifts by 50 in a million. */
static void a_foreign_clock_is_late_only_by_the_shortest_delay(void **state)
{
    const int64_t offsets[] = {18 * NS_PER_S, -18 * NS_PER_S, 1700000000 * NS_PER_S};
    for (int i = 0; i < COUNT_OF(offsets); i++) {
        FrameClock clock = {0};
        uint64_t random = 1;
        for (int64_t frame = 0; frame < 100000; frame++) {
            const int64_t taken = START_NS + frame * PERIOD_NS;
            const int64_t stamp = taken + offsets[i] + frame * PERIOD_NS / (i ? -20000 : 20000);
            const int64_t delay = 5 * NS_PER_MS + random_below(&random, 10 * NS_PER_MS);
            const int64_t late = capture_of(&clock, stamp, taken + delay) - taken;
            assert_in_range(late, 4 * NS_PER_MS, frame < 100 ? delay : 7 * NS_PER_MS);
        }
    }
}

static void useless_stamps_give_the_arrival(void **state)
{
    const int64_t stuck[] = {0, 5, -3, INT64_MAX, 2 * START_NS};
    for (int i = 0; i < COUNT_OF(stuck); i++) {
        FrameClock clock = {0};
        for (int64_t arrival = START_NS; arrival < START_NS + NS_PER_S; arrival += PERIOD_NS)
            assert_int_equal(capture_of(&clock, stuck[i], arrival), arrival);
    }
}

static void time_never_runs_backwards(void **state)
{
    FrameClock clock = {0};
    uint64_t random = 2;
    int64_t last = 0;
    for (int64_t arrival = START_NS; arrival < START_NS + 100 * NS_PER_S; arrival += PERIOD_NS) {
        const int64_t stamp = arrival + (random_below(&random, 4000) - 3000) * NS_PER_MS;
        const int64_t capture = capture_of(&clock, stamp, arrival);
        assert_in_range(capture, last + 1, arrival);
        last = capture;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(monotonic_stamps_are_kept),
        cmocka_unit_test(a_foreign_clock_is_late_only_by_the_shortest_delay),
        cmocka_unit_test(useless_stamps_give_the_arrival),
        cmocka_unit_test(time_never_runs_backwards),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
