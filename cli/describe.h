/* Messages and stages in words and in JSON, for the commands that show a running pipeline. */
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <saccade/reader.h>

/* An image's pixel as one number, such as metres; NaN where it is unknown. */
double message_value(const SaccadeMessage *message, size_t index);
/* JSON has no NaN or infinity. */
json_t *number_or_null(double value);

/* A few figures that sum a message up, added to `object`. False if memory ran out. */
bool describe_message(json_t *object, const SaccadeMessage *message);
bool describe_status(json_t *object, SaccadeStageList status);
const char *state_name(uint32_t state);

/* The end of a table's row for a stage. */
#define FIGURES_HEADING "    frames  rate Hz  work ms  age p50 ms  age p99 ms  dropped\n"
void print_figures(const SaccadeStage *stage);

/* One line on stdout, flushed. Takes over `object`, and reports NULL as lack of memory. */
bool print_json_line(json_t *object, Error *err);

/* As saccade_open. To an address that is only a running pipeline's name, it adds the topics. */
bool open_address(SaccadeReader **reader, const char *address, unsigned flags, Error *err);
/* Refuses what could be no pipeline's name. */
bool check_pipeline_name(const char *text, Error *err);
/* Turns a failure of the reader library into an Error. Always false. */
bool reader_error(int result, Error *err);
