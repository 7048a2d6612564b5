/* Stage types whose pace and faults a test controls, and a recorder of what comes out.
 *
 * Time is counted in the source's frames rather than by a clock, so the tests do not depend on how
 * fast or how busy the machine is.
 *
 *   ticker   a source; every pixel of frame n is n % 251
 *            frames, lossless; period and offset, in ms, of the times it reports; skip (each so
 *            many'th frame is missed); follows (waits until recording 0 has each frame)
 *   relay    copies `input` to `first` and `second` to `other`
 *            ticks (that one frame takes); fail_at, hang_at (a frame number) */
#pragma once

#include "pipeline/pipeline.h"
#include "support/test.h"

#include <stdatomic.h>

extern const StageType *const probe_types[];

enum { MAX_RECORDED = 4096, MAX_RECORDINGS = 4 };

typedef struct Recorded {
    SaccadeStamp stamp;
    int pixel;
} Recorded;

typedef struct Recording {
    Recorded results[MAX_RECORDED];
    atomic_int count;
} Recording;

extern Recording recordings[MAX_RECORDINGS];
/* How old frames were when slow relays took them, added up. */
extern atomic_int ticks_waited;

/* Plans the config with the probe's types and starts it. Each port, up to the NULL, is recorded. */
__attribute__((sentinel)) Pipeline *probe_start(const char *config, ...);
/* Before a stop: lets slow relays finish without further ticks. */
void probe_hurry(void);
SaccadeStage probe_status(const Pipeline *pipeline, const char *stage);
uint64_t total_drops(const SaccadeStage *stage);
