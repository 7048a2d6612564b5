#include "cli/load.h"

#include <stdio.h>

typedef struct Flags {
    ConfigFlags config;
} Flags;

static const Key flags[] = {CONFIG_FLAGS(Flags), {0}};

static double mebibytes(size_t bytes) { return (double)bytes / (1 << 20); }

static void print_memory(const char *lead, MemoryUse use)
{
    printf("%s%.1f MiB on the device, %.1f on the host, %.1f shared\n", lead, mebibytes(use.device),
           mebibytes(use.host), mebibytes(use.shared));
}

static void print_output(const Plan *plan, const StageSetup *setup, int index)
{
    const SaccadeLayout *layout = &setup->outputs[index].layout;
    printf("  gives  %s: %s, ", setup->type->outputs[index].name, format_name(layout->format));
    if (layout->capacity)
        printf("up to %u", layout->capacity);
    else
        printf("%ux%u", layout->camera.width, layout->camera.height);
    for (const PlannedOutlet *outlet = plan->outlets; outlet < plan->outlets + plan->outlet_count;
         outlet++)
        if (port_of(outlet->port) == &setup->outputs[index])
            printf(", published as %s/%s", plan->settings.name, outlet->name);
    putchar('\n');
}

static void print_stage(const Plan *plan, const PlannedStage *stage)
{
    const StageSetup *setup = &stage->setup;
    printf("%s (%s)\n", setup->name, setup->type->name);
    for (int i = 0; i < MAX_INPUTS; i++)
        if (stage->inputs[i].stage)
            printf("  takes  %s from %s.%s\n", setup->type->inputs[i].name,
                   stage->inputs[i].stage->setup.name, port_name(stage->inputs[i]));
    for (int i = 0; i < MAX_OUTPUTS; i++)
        if (setup->outputs[i].used) print_output(plan, setup, i);
}

static void print_graph(const Pipeline *pipeline, const Plan *plan)
{
    for (int i = 0; i < pipeline_stage_count(pipeline); i++) {
        print_stage(plan, pipeline_stage(pipeline, i));
        print_memory("  uses   ", pipeline_stage_memory(pipeline, i));
    }
    printf("\n'%s' is valid, and would run on %s", plan->settings.name,
           pipeline_device(pipeline)->name);
    print_memory(" with ", pipeline_memory(pipeline));
}

static bool check(const Arguments *arguments, Error *err)
{
    const Flags *given = arguments->flags;
    Pipeline *pipeline = pipeline_new(err);
    const Plan *plan =
        pipeline ? load_pipeline(pipeline, arguments->operands.items[0], &given->config, err)
                 : NULL;
    const bool valid = plan && pipeline_open(pipeline, &(PipelineOptions){.dry_run = true}, err);
    if (valid) print_graph(pipeline, plan);
    pipeline_free(pipeline);
    return valid;
}

const Command check_command = {
    .name = "check",
    .operands = "CONFIG",
    .min_operands = 1,
    .max_operands = 1,
    .help = "Check a config without opening a camera, and show its graph and memory",
    .flags = flags,
    .flags_size = sizeof(Flags),
    .run = check,
};
