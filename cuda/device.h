/* The processor that a pipeline runs on: one GPU, or the CPU standing in for it. */
#pragma once

#include "base/error.h"

#include <stddef.h>

EXTERN_C_BEGIN

typedef enum Backend { BACKEND_AUTO, BACKEND_CUDA, BACKEND_CPU } Backend;

/* The config's words for Backend, ending in NULL. */
extern const char *const backend_names[];

typedef struct DeviceOptions {
    Backend backend;
    int index; /* which GPU */
    int sms;   /* confine all work to this many SMs; 0 for the whole GPU */
    /* For tests: if not 0, streams are delayed at random and fresh memory is filled with noise. */
    unsigned chaos_seed;
} DeviceOptions;

typedef struct Device {
    Backend backend; /* never BACKEND_AUTO */
    char name[96];
    const char *why_cpu; /* why BACKEND_AUTO chose the CPU; otherwise NULL */
    int index;
    int sms;                /* that our work may use: size grids from this */
    int compute_capability; /* 87 for an Orin */
    size_t memory_bytes;
    unsigned chaos_seed;
    const struct Kernels *kernels;
    const struct Runtime *runtime;
    void *context, *partition; /* the runtime's own */
} Device;

/* BACKEND_AUTO takes the CPU only where there is no NVIDIA GPU or no CUDA in the build. A GPU that
 * is there but unusable is an error. Binds the calling thread. */
bool device_open(Device *device, const DeviceOptions *options, Error *err);
/* After its streams are closed. Accepts a zeroed Device. */
void device_close(Device *device);

/* Every other thread calls this once before it touches the device's streams. */
bool device_bind(const Device *device, Error *err);

/* The GPU architectures in this build, or "" without CUDA. */
const char *device_built_architectures(void);

EXTERN_C_END
