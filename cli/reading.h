/* The reader library with Errors and notes, for the commands that read a running pipeline. */
#pragma once

#include "base/error.h"

#include <saccade/reader.h>

/* As saccade_open. To an address that is only a running pipeline's name, it adds the topics. */
bool open_address(SaccadeReader **reader, const char *address, unsigned flags, Error *err);
/* Refuses what could be no pipeline's name. */
bool check_pipeline_name(const char *text, Error *err);
/* Turns a failure of the reader library into an Error. Always false. */
bool reader_error(int result, Error *err);

typedef struct Patience {
    double seconds;    /* 0 for no limit */
    bool one_run_only; /* -ECONNRESET ends the wait, instead of a restart being waited for */
} Patience;

/* As saccade_read, but it waits through what passes, and tells the user why. -ETIMEDOUT means that
 * patience ran out, and -EINTR that `interrupted` is set. */
int await_frame(SaccadeReader *reader, const SaccadeFrame **frame, Patience patience);
