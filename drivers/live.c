#include "drivers/live.h"

#include "base/clock.h"
#include "base/log.h"

#include <string.h>

enum { RETRY_MS = 250 };

static int64_t silence_allowed_ns(const Live *live)
{
    return 3 * live->period_ns > live->timeout_ns ? 3 * live->period_ns : live->timeout_ns;
}

static bool is_final(const Live *live, const Error *err)
{
    return err->kind == ERROR_INPUT && !live->has_worked;
}

void live_report(Live *live, Error *err)
{
    error_prefix(err, "%s", live->name);
    /* The caller announces the loss, but would not know when its cause changes. */
    if (!is_final(live, err) && live->loss.kind != ERROR_NONE &&
        strcmp(live->loss.text, err->text) != 0)
        log_note("%s", err->text);
    live->loss = *err;
}

static CaptureStatus lose(Live *live, Error *err)
{
    live_report(live, err);
    live->methods->disconnect(live);
    live->connected = false;
    live->retry_ns = clock_now_ns() + RETRY_MS * NS_PER_MS;
    return is_final(live, err) ? CAPTURE_FAILED : CAPTURE_LOST;
}

static CaptureStatus still_nothing(const Live *live, Error *err)
{
    if (live->loss.kind == ERROR_NONE) return CAPTURE_WAITING;
    *err = live->loss;
    return CAPTURE_LOST;
}

static CaptureStatus reconnect(Live *live, Error *err)
{
    const int64_t patience_ns = clock_now_ns() + CAPTURE_PATIENCE_MS * NS_PER_MS;
    if (live->retry_ns > patience_ns) {
        clock_sleep_until(patience_ns);
        return still_nothing(live, err);
    }
    clock_sleep_until(live->retry_ns);
    if (!live->methods->connect(live, err)) return lose(live, err);
    live->connected = true;
    live->damaged = 0;
    live->deadline_ns = clock_now_ns() + live->startup_ns + silence_allowed_ns(live);
    return still_nothing(live, err);
}

CaptureStatus live_next(Driver *driver, Capture *capture, Error *err)
{
    Live *live = (Live *)driver;
    *capture = (Capture){0};
    if (!live->connected) return reconnect(live, err);
    /* Time that the pipeline spent elsewhere is not the camera's silence. */
    if (live->deadline_ns == 0) live->deadline_ns = clock_now_ns() + silence_allowed_ns(live);

    const CaptureStatus status = live->methods->read(live, capture, err);
    if (status == CAPTURE_LOST) return lose(live, err);
    if (status == CAPTURE_FRAME) {
        live->has_worked = true;
        live->deadline_ns = 0;
        live->damaged = 0;
        live->loss.kind = ERROR_NONE;
    }
    if (status != CAPTURE_WAITING) return status;

    live->damaged += capture->times.damaged;
    if (clock_now_ns() < live->deadline_ns) return still_nothing(live, err);
    error_runtime(err, live->damaged
                           ? "only damaged frames come: check the cable, or lower the rate"
                           : "no frames come; if long pauses are normal, raise `timeout`");
    return lose(live, err);
}
