/* The topic "status", which every pipeline publishes a few times a second: a SaccadeStatus, then
 * one SaccadeStage for each stage. */
#ifndef SACCADE_STATUS_H
#define SACCADE_STATUS_H

#include <stdint.h>

typedef enum SaccadeState {
    SACCADE_STARTING = 0, /* no frame yet */
    SACCADE_RUNNING,
    SACCADE_LOST, /* its camera is gone or silent, and is being reopened */
    SACCADE_FINISHED,
    SACCADE_FAILED,
} SaccadeState;

typedef enum SaccadeDrop {
    SACCADE_DROP_MISSED = 0, /* lost in the camera or its driver, or replaced there */
    SACCADE_DROP_DAMAGED,
    SACCADE_DROP_SLOW,     /* a newer frame came while the stage was busy */
    SACCADE_DROP_UNPAIRED, /* the stage's other input had no frame to go with it */
    SACCADE_DROP_STOPPED,  /* still queued when the pipeline stopped */
    SACCADE_DROP_CAUSES,
} SaccadeDrop;

typedef struct SaccadeStage {
    char name[32], type[32];
    uint32_t state; /* SaccadeState */
    float rate_hz;
    float device_ms;              /* mean time of its work on the GPU, or the CPU */
    float age_p50_ms, age_p99_ms; /* from capture until its result was complete */
    uint32_t readers;             /* of its topics */
    uint64_t frames;              /* completed since the start */
    uint64_t drops[SACCADE_DROP_CAUSES];
} SaccadeStage;

typedef struct SaccadeStatus {
    uint32_t count; /* of stages */
    uint32_t readers;
    int64_t uptime_ns;
    char device[96]; /* the GPU's name, or "CPU" */
} SaccadeStatus;

#endif
