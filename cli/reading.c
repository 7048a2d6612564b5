#include "cli/reading.h"

#include "base/clock.h"
#include "base/log.h"
#include "cli/interrupt.h"
#include "client/rendezvous.h"

#include <string.h>

bool open_address(SaccadeReader **reader, const char *address, unsigned flags, Error *err)
{
    enum { LISTING_PATIENCE_MS = 1000 };
    const int result = saccade_open(reader, address, flags);
    if (result == 0) return true;
    reader_error(result, err);
    SaccadeTopic topics[SACCADE_MAX_TOPICS];
    const int count = saccade_list_topics(address, topics, COUNT_OF(topics), LISTING_PATIENCE_MS);
    for (int i = 0; i < count; i++)
        error_suffix(err, "%s %s", i ? "," : "; its topics are", topics[i].name);
    return false;
}

bool check_pipeline_name(const char *text, Error *err)
{
    const int result = saccade_pipeline_name(&(SaccadeName){0}, text, strlen(text));
    return result == 0 || reader_error(result, err);
}

bool reader_error(int result, Error *err)
{
    const bool mistyped = result == -EINVAL || result == -ENOENT || result == -ENAMETOOLONG;
    return error_raised(
        error_format(err, mistyped ? ERROR_INPUT : ERROR_RUNTIME, "%s", saccade_error()));
}

int await_frame(SaccadeReader *reader, const SaccadeFrame **frame, Patience patience)
{
    enum { TICK_MS = 100, QUIET_S = 1 };
    const int64_t start_ns = clock_now_ns();
    *frame = NULL;
    for (bool told = false; !interrupted;) {
        const int result = saccade_read(reader, frame, TICK_MS);
        if (result == 0 || !saccade_may_retry(result) ||
            (result == -ECONNRESET && patience.one_run_only))
            return result;
        const double waited_s = (double)(clock_now_ns() - start_ns) / NS_PER_S;
        if (patience.seconds > 0 && waited_s >= patience.seconds) return -ETIMEDOUT;
        if (result == -EINTR || (result == -ETIMEDOUT && (told || waited_s < QUIET_S))) continue;
        log_note("%s; waiting", saccade_error());
        told = true;
    }
    return -EINTR;
}
