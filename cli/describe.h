/* What the commands that read a running pipeline share. */
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <saccade/reader.h>

/* A few figures that sum a message up, added to `object`. False if memory ran out. */
bool describe_message(json_t *object, const SaccadeMessage *message);
bool describe_status(json_t *object, SaccadeStageList status);
const char *state_name(uint32_t state);
extern const char *const drop_names[SACCADE_DROP_CAUSES];

/* One line on stdout, flushed. Takes over `object`, and reports NULL as lack of memory. */
bool print_json_line(json_t *object, Error *err);

/* Turns a failure of the reader library into an Error. Always false. */
bool reader_error(int result, Error *err);
