#include "pipeline/graph/pace.h"

#include "base/clock.h"

#include <stdlib.h>

void pace_init(Pace *pace)
{
    for (int i = 0; i < MAX_KEPT_FRAMES; i++) pace->chosen_ns[i] = NO_FRAME_NS;
    for (int i = 0; i < REMEMBERED_DROPS; i++) pace->dropped_ns[i] = NO_FRAME_NS;
}

void pace_report(Pace *pace, _Atomic int64_t *mean_ns, int64_t latest_ns)
{
    enum { SMOOTHING = 8 };
    const int64_t before = *mean_ns;
    *mean_ns = before ? before + (latest_ns - before) / SMOOTHING : latest_ns;
    const _Atomic int64_t *slowest = pace->slowest;
    if (!slowest || *mean_ns > *slowest) pace->slowest = mean_ns;
}

static bool ring_has(const Pace *pace, const _Atomic int64_t *ring, int count, int64_t source_ns)
{
    for (int i = 0; i < count; i++) {
        const int64_t entry_ns = ring[i];
        if (entry_ns != NO_FRAME_NS && llabs(entry_ns - source_ns) <= pace->tolerance_ns)
            return true;
    }
    return false;
}

bool pace_chose(const Pace *pace, int64_t source_ns)
{
    return ring_has(pace, pace->chosen_ns, MAX_KEPT_FRAMES, source_ns);
}

static bool may_have_been_dropped(const Pace *pace, int64_t source_ns)
{
    const int64_t oldest_ns = pace->dropped_ns[pace->drop_count % REMEMBERED_DROPS];
    return source_ns <= oldest_ns || ring_has(pace, pace->dropped_ns, REMEMBERED_DROPS, source_ns);
}

static void choose(Pace *pace, int64_t source_ns)
{
    if (pace_chose(pace, source_ns) || may_have_been_dropped(pace, source_ns)) return;
    pace->chosen_ns[atomic_fetch_add(&pace->choice_count, 1) % MAX_KEPT_FRAMES] = source_ns;
    pace->last_choice_ns = clock_now_ns();
}

void pace_announce(Pace *pace, const _Atomic int64_t *mean_ns, int64_t source_ns)
{
    if (pace->slowest == mean_ns) choose(pace, source_ns);
}

void pace_offer(Pace *pace, int64_t source_ns)
{
    const _Atomic int64_t *turn_ns = pace->slowest;
    if (turn_ns && clock_now_ns() - pace->last_choice_ns > 2 * *turn_ns) choose(pace, source_ns);
}

void pace_note_drop(Pace *pace, int64_t source_ns)
{
    pace->dropped_ns[atomic_fetch_add(&pace->drop_count, 1) % REMEMBERED_DROPS] = source_ns;
}

void pace_choices(const Pace *pace, int64_t chosen_ns[MAX_KEPT_FRAMES])
{
    for (int i = 0; i < MAX_KEPT_FRAMES; i++) chosen_ns[i] = pace->chosen_ns[i];
}
