#include "pipeline/graph/meter.h"

#include "base/clock.h"

void meter_add_frame(Meter *meter, int64_t capture_ns, int64_t device_ns)
{
    MeterSample *sample = &meter->latest[meter->frames % METER_SAMPLES];
    const int64_t now = clock_now_ns();
    sample->done_ns = now;
    sample->age_ns = now - capture_ns;
    sample->device_ns = device_ns;
    meter->frames++;
}

/* The smallest value that `percent` of them do not exceed, by bisection: qsort would allocate. */
static float percentile_ms(const int64_t *values_ns, int count, int percent)
{
    int64_t low = 0;
    int64_t high = 3600 * NS_PER_S;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        int within = 0;
        for (int i = 0; i < count; i++) within += values_ns[i] <= middle;
        if (100 * within >= percent * count)
            high = middle;
        else
            low = middle + 1;
    }
    return (float)low / NS_PER_MS;
}

void meter_read(const Meter *meter, int64_t since_ns, SaccadeStage *stage)
{
    stage->frames = meter->frames;
    for (int cause = 0; cause < SACCADE_DROP_CAUSES; cause++)
        stage->drops[cause] = meter->drops[cause];

    int64_t ages_ns[METER_SAMPLES];
    int64_t device_ns = 0;
    int64_t first_ns = INT64_MAX;
    int64_t last_ns = 0;
    int count = 0;
    for (const MeterSample *sample = meter->latest; sample < meter->latest + METER_SAMPLES;
         sample++) {
        const int64_t done_ns = sample->done_ns;
        if (done_ns <= since_ns) continue;
        if (done_ns < first_ns) first_ns = done_ns;
        if (done_ns > last_ns) last_ns = done_ns;
        device_ns += sample->device_ns;
        ages_ns[count++] = sample->age_ns;
    }
    if (count == 0) return;
    if (last_ns > first_ns)
        stage->rate_hz = (float)(count - 1) * NS_PER_S / (float)(last_ns - first_ns);
    stage->device_ms = (float)device_ns / (float)count / NS_PER_MS;
    stage->age_p50_ms = percentile_ms(ages_ns, count, 50);
    stage->age_p99_ms = percentile_ms(ages_ns, count, 99);
}
