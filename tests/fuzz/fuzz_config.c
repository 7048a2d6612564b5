/* Any text as a config, up to a whole plan. */
#include "pipeline/graph/plan.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    /* A path could lead the plan to any file on this machine. */
    if (text && !strpbrk(text, "/~\\")) {
        Config config = {0};
        Plan plan = {0};
        Error err = {0};
        const bool valid = config_parse(&config, "/nonexistent/fuzz.yaml", text, &err) &&
                           plan_make(&plan, &config, NULL, &err);
        if (!valid && !err.text[0]) abort();
        plan_close(&plan);
        config_free(&config);
    }
    free(text);
    return 0;
}
