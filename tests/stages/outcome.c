#include "outcome.h"

#include "support/running.h"

#include <stdio.h>
#include <string.h>

static bool keep(void *user, Buffer block, const SaccadeStamp *stamp, Error *err)
{
    Kept *kept = user;
    const Image image = buffer_image(block);
    image_free(&kept->image);
    if (!image_alloc(&kept->image, image.width, image.height, image.format, err)) return false;
    memcpy(kept->image.data, image.data, image_bytes(&image));
    return true;
}

static bool run(Outcome *outcome, const char *ports, const char *text, Error *err)
{
    Pipeline *pipeline = outcome->pipeline;
    Plan *plan = plan_text(pipeline, test_scratch_path("test.yaml"), text, NULL, err);
    if (!plan) return false;
    char names[256];
    snprintf(names, sizeof names, "%s", ports);
    Kept *kept = outcome->kept;
    for (char *rest = names; rest; kept++) {
        if (!plan_add_tap(plan, strsep(&rest, " "), keep, kept, err)) return false;
        kept->port = port_of(plan->outlets[plan->outlet_count - 1].port);
    }
    return run_to_end(pipeline, 1, err);
}

bool outcome_run(Outcome *outcome, const char *ports, Error *err, const char *stages, ...)
{
    char text[4096];
    const size_t used = (size_t)snprintf(text, sizeof text, "name: test\nstages:\n");
    va_list values;
    va_start(values, stages);
    vsnprintf(text + used, sizeof text - used, stages, values);
    va_end(values);
    *outcome = (Outcome){.pipeline = pipeline_new(err)};
    if (run(outcome, ports, text, err)) return true;
    outcome_free(outcome);
    return false;
}

void outcome_free(Outcome *outcome)
{
    pipeline_free(outcome->pipeline);
    for (int i = 0; i < MAX_KEPT; i++) image_free(&outcome->kept[i].image);
}
