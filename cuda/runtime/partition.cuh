/* A green context: a part of a large GPU, which stands in for a Jetson's few SMs. */
#pragma once

#include "cuda/device.h"

/* Sets the device's partition, context and sms. */
bool partition_open(Device *device, int sms, Error *err);
void partition_close(Device *device);
bool partition_bind(const Device *device, Error *err);
