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

/* A table on stdout. States and readers are shown only while the pipeline is `running`. */
void print_stages(const SaccadeStage *stages, int count, bool running);

/* One line on stdout, flushed. Takes over `object`, and reports NULL as lack of memory. */
bool print_json_line(json_t *object, Error *err);
