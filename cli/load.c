#include "cli/load.h"

Plan *load_pipeline(Pipeline *pipeline, const char *path, const ConfigFlags *flags, Error *err)
{
    Config *config = pipeline_config(pipeline);
    if (!config_load(config, path, err)) return NULL;
    for (int i = 0; i < flags->set.count; i++)
        if (!config_override(config, flags->set.items[i], err)) return NULL;
    if (flags->backend && !config_put_text(config, NULL, "backend", flags->backend, err))
        return NULL;
    return pipeline_plan(pipeline, NULL, err);
}
