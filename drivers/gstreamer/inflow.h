/* The data that a pipeline's sources give, before any of it has become a frame. */
#pragma once

#include "drivers/gstreamer/launch.h"

#include <stdatomic.h>

/* Starts zeroed. GStreamer's threads write it. */
typedef struct Inflow {
    atomic_bool heard;     /* any data has come */
    atomic_bool finite;    /* a source knows how much it will give */
    atomic_bool segmented; /* it comes in bursts of some seconds: HLS and DASH */
    /* Of data that may be of no use without a key frame; 0 until some has come. */
    _Atomic int64_t first_coded_ns, last_coded_ns;
    /* Set it to have the sender asked, as RTSP cameras that offer RTCP feedback can be. */
    atomic_bool wants_key_frame;
} Inflow;

/* The inflow must outlive the launch. */
void inflow_watch(Inflow *inflow, const Launch *launch);
