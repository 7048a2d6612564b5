#include "pipeline/graph/pace.h"

#include <stdlib.h>

void pace_init(Pace *pace)
{
    for (int i = 0; i < MAX_KEPT_FRAMES; i++) pace->chosen_ns[i] = INT64_MIN;
}

void pace_report(Pace *pace, _Atomic int64_t *mean_ns, int64_t latest_ns)
{
    enum { SMOOTHING = 8 };
    const int64_t before = *mean_ns;
    *mean_ns = before ? before + (latest_ns - before) / SMOOTHING : latest_ns;
    const _Atomic int64_t *slowest = pace->slowest;
    if (!slowest || *mean_ns > *slowest) pace->slowest = mean_ns;
}

void pace_announce(Pace *pace, const _Atomic int64_t *mean_ns, int64_t source_ns)
{
    if (pace->slowest != mean_ns || pace_chose(pace, source_ns)) return;
    pace->chosen_ns[atomic_fetch_add(&pace->choice_count, 1) % MAX_KEPT_FRAMES] = source_ns;
}

bool pace_chose(const Pace *pace, int64_t source_ns)
{
    for (int i = 0; i < MAX_KEPT_FRAMES; i++) {
        const int64_t chosen_ns = pace->chosen_ns[i];
        if (chosen_ns != INT64_MIN && llabs(chosen_ns - source_ns) <= pace->tolerance_ns)
            return true;
    }
    return false;
}

void pace_choices(const Pace *pace, int64_t chosen_ns[MAX_KEPT_FRAMES])
{
    for (int i = 0; i < MAX_KEPT_FRAMES; i++) chosen_ns[i] = pace->chosen_ns[i];
}
