/* A stage's counts and times. Any thread may use it. */
#pragma once

#include <saccade/status.h>
#include <stdatomic.h>

enum { METER_SAMPLES = 1024 };

typedef struct MeterSample {
    _Atomic int64_t done_ns, age_ns, device_ns;
} MeterSample;

/* Zeroed to start. A reading that races with a new frame may mix it with the oldest one. */
typedef struct Meter {
    _Atomic uint64_t frames, drops[SACCADE_DROP_CAUSES];
    MeterSample latest[METER_SAMPLES];
} Meter;

/* From the stage's own thread. */
void meter_add_frame(Meter *meter, int64_t capture_ns, int64_t device_ns);

/* Fills in the counts, and the rate and times of the latest frames that ended after `since_ns`. */
void meter_read(const Meter *meter, int64_t since_ns, SaccadeStage *stage);
