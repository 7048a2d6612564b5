#include "pipeline/graph/plan.h"

#include "base/log.h"
#include "base/spelling.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

enum { WHOLE_STAGE = -1 }; /* as a PortRef's index: no output was named */

static int output_index(const StageType *type, const char *name)
{
    for (int i = 0; i < MAX_OUTPUTS && type->outputs[i].name; i++)
        if (text_same_word(type->outputs[i].name, name)) return i;
    return WHOLE_STAGE;
}

static bool is_produced(PortRef ref) { return port_of(ref)->layout.format != SACCADE_NONE; }

/* Understands STAGE or STAGE.OUTPUT. */
static bool find_port(const Plan *plan, const char *text, PortRef *ref, Error *err)
{
    char copy[128];
    snprintf(copy, sizeof copy, "%s", text);
    char *output = copy;
    const char *name = strsep(&output, ".");
    const StageConfig *written = config_require_stage(plan->config, name, err);
    if (!written) return false;
    *ref = (PortRef){&plan->stages[written - plan->config->stages], WHOLE_STAGE};
    const StageType *type = ref->stage->setup.type;
    if (!type->outputs[0].name) return error_input(err, "'%s' has no outputs", name);
    if (!output) return true;
    ref->index = output_index(type, output);
    if (ref->index != WHOLE_STAGE) return true;
    Spelling spelling = {.given = output};
    for (int i = 0; i < MAX_OUTPUTS && type->outputs[i].name; i++)
        spelling_offer(&spelling, type->outputs[i].name);
    error_input(err, "'%s' has no output '%s'", ref->stage->setup.name, output);
    return spelling_advise(&spelling, err);
}

/* Turns a bare stage into its first output, which like any other must really be produced. */
static bool settle_port(PortRef *ref, Error *err)
{
    if (ref->index == WHOLE_STAGE) ref->index = 0;
    if (is_produced(*ref)) return true;
    const char *why = port_of(*ref)->why_absent;
    return error_input(err, "%s.%s is not produced with these settings%s%s", ref->stage->setup.name,
                       port_name(*ref), why ? ": " : "", why ? why : "");
}

static bool refuse_format(const InputType *input, PortRef from, Error *err)
{
    error_input(err, "%s.%s is %s, but '%s' takes", from.stage->setup.name, port_name(from),
                format_name(port_of(from)->layout.format), input->name);
    const char *separator = " ";
    for (int format = 0; input->formats >> format; format++)
        if (input->formats & FORMAT_BIT(format)) {
            error_suffix(err, "%s%s", separator, format_name(format));
            separator = " or ";
        }
    for (from.index = 0; from.index < MAX_OUTPUTS; from.index++)
        if (is_produced(from) && input->formats & FORMAT_BIT(port_of(from)->layout.format))
            return error_suffix(err, "; did you mean '%s.%s'?", from.stage->setup.name,
                                port_name(from));
    return false;
}

static bool connect(PlannedStage *stage, int index, PortRef from, Error *err)
{
    const InputType *input = &stage->setup.type->inputs[index];
    if (!settle_port(&from, err)) return false;
    if (!(input->formats & FORMAT_BIT(port_of(from)->layout.format)))
        return refuse_format(input, from, err);
    stage->inputs[index] = from;
    stage->setup.inputs[index] = port_of(from);
    return true;
}

static bool plan_stage(Plan *plan, PlannedStage *stage, Error *err);

/* Finds what an input key names and plans that stage first. No stage if the key is not written. */
static bool follow_key(Plan *plan, PlannedStage *stage, const char *key, PortRef *from, Error *err)
{
    const Setting *setting = setting_find(stage->config->settings, key);
    *from = (PortRef){0};
    if (!setting) return true;
    if (!find_port(plan, setting->values.items[0], from, err))
        return blame_stage(stage->config, key, err);
    if (from->stage->progress == VISITING) {
        error_input(err,
                    "its input '%s' in turn depends on '%s', which makes a cycle: take one of "
                    "them from an earlier stage",
                    from->stage->setup.name, stage->setup.name);
        return blame_stage(stage->config, key, err);
    }
    return plan_stage(plan, from->stage, err);
}

/* `input: STAGE` for a type whose inputs have names of their own. */
static bool connect_shorthand(PlannedStage *stage, PortRef from, Error *err)
{
    const InputType *inputs = stage->setup.type->inputs;
    bool connected = false;
    for (int i = 0; i < MAX_INPUTS && inputs[i].name && from.index == WHOLE_STAGE; i++) {
        const PortRef namesake = {from.stage, output_index(from.stage->setup.type, inputs[i].name)};
        if (stage->inputs[i].stage || namesake.index == WHOLE_STAGE) continue;
        if (inputs[i].optional && !is_produced(namesake)) continue;
        if (!connect(stage, i, namesake, err)) return false;
        connected = true;
    }
    if (!stage->inputs[0].stage) return connect(stage, 0, from, err);
    return connected ||
           error_input(err, "'input' and '%s' mean the same: remove one", inputs[0].name);
}

static bool connect_inputs(Plan *plan, PlannedStage *stage, Error *err)
{
    const InputType *inputs = stage->setup.type->inputs;
    bool takes_shorthand = inputs[0].name != NULL;
    PortRef from;
    for (int i = 0; i < MAX_INPUTS && inputs[i].name; i++) {
        if (strcmp(inputs[i].name, "input") == 0) takes_shorthand = false;
        if (!follow_key(plan, stage, inputs[i].name, &from, err)) return false;
        if (from.stage && !connect(stage, i, from, err))
            return blame_stage(stage->config, inputs[i].name, err);
    }
    if (takes_shorthand) {
        if (!follow_key(plan, stage, "input", &from, err)) return false;
        if (from.stage && !connect_shorthand(stage, from, err))
            return blame_stage(stage->config, "input", err);
    }
    bool has_any = false;
    for (int i = 0; i < MAX_INPUTS; i++) has_any |= stage->inputs[i].stage != NULL;
    for (int i = 0; i < MAX_INPUTS && inputs[i].name; i++)
        if (!stage->inputs[i].stage && (!inputs[i].optional || !has_any)) {
            const char *key = takes_shorthand && !has_any ? "input" : inputs[i].name;
            error_input(err, "its input '%s' is missing (%s): add '%s: STAGE'", inputs[i].name,
                        inputs[i].help, key);
            return blame_stage(stage->config, "input", err);
        }
    return true;
}

bool stage_joins_sources(const PlannedStage *stage)
{
    for (const PortRef *input = stage->inputs; input < stage->inputs + MAX_INPUTS; input++)
        if (input->stage && input->stage->source != stage->source) return true;
    return false;
}

static bool uses_its_max_skew(const PlannedStage *stage, Error *err)
{
    const StageSetup *setup = &stage->setup;
    if (!stage_has_key(setup, "max_skew") || key_find(setup->type->keys, "max_skew") ||
        stage_joins_sources(stage))
        return true;
    error_input(err, "max_skew does nothing here: give it to the stage that takes inputs from two "
                     "sources");
    return blame_stage(stage->config, "max_skew", err);
}

static bool plan_stage(Plan *plan, PlannedStage *stage, Error *err)
{
    StageSetup *setup = &stage->setup;
    if (stage->progress == PLANNED) return true;
    stage->progress = VISITING;
    if (!connect_inputs(plan, stage, err)) return false;
    stage->source = plan->planned_count;
    for (int i = MAX_INPUTS - 1; i >= 0; i--)
        if (stage->inputs[i].stage) stage->source = stage->inputs[i].stage->source;
    if (!uses_its_max_skew(stage, err)) return false;
    for (int i = 0; i < MAX_OUTPUTS; i++) setup->outputs[i].stage = setup;
    if (!setup->type->plan(setup->self, setup, err))
        return blame_stage(stage->config, setup->key_at_fault, err);
    setup->key_at_fault = NULL;
    stage->progress = PLANNED;
    plan->order[plan->planned_count++] = stage;
    return true;
}

bool plan_add_tap(Plan *plan, const char *port, TapFunction *tap, void *user, Error *err)
{
    PortRef ref;
    if (plan->outlet_count == MAX_TOPICS)
        return error_input(err, "more than the limit of %d topics", MAX_TOPICS);
    if (!find_port(plan, port, &ref, err) || !settle_port(&ref, err)) return false;
    for (int i = 0; i < plan->outlet_count && !tap; i++)
        if (port_of(plan->outlets[i].port) == port_of(ref))
            return error_input(err, "'%s' and '%s' are the same output: remove one",
                               plan->outlets[i].name, port);
    const char *name = arena_printf(&plan->config->arena, err, "%s", port);
    if (name) plan->outlets[plan->outlet_count++] = (PlannedOutlet){name, ref, tap, user};
    return name != NULL;
}

bool plan_make(Plan *plan, Config *config, const StageType *const *extra, Error *err)
{
    plan->config = config;
    if (!read_pipeline_settings(config, &plan->settings, err)) return false;
    if (config->stage_count == 0)
        return error_input(err, "there are no stages: add 'stages'") || blame(config->place, err);
    plan->stages = arena_alloc(&config->arena, config->stage_count * sizeof *plan->stages, err);
    if (!plan->stages) return false;
    while (plan->stage_count < config->stage_count) {
        PlannedStage *stage = &plan->stages[plan->stage_count];
        stage->config = &config->stages[plan->stage_count];
        if (!read_stage_settings(stage->config, extra, &config->arena, &stage->setup,
                                 &stage->thread, err))
            return false;
        plan->stage_count++;
    }
    for (int i = 0; i < plan->stage_count; i++)
        if (!plan_stage(plan, &plan->stages[i], err)) return false;
    for (int i = 0; i < plan->settings.publish.count; i++)
        if (!plan_add_tap(plan, plan->settings.publish.items[i], NULL, NULL, err))
            return error_prefix(err, "publish") ||
                   blame(setting_find(config->settings, "publish")->place, err);
    return true;
}

static void prune_stage(PlannedStage *stage)
{
    const StageType *type = stage->setup.type;
    stage->needed = !type->outputs[0].name; /* with no outputs, it is there for what it does */
    for (int i = 0; i < MAX_OUTPUTS; i++) stage->needed |= stage->setup.outputs[i].used;
    for (int i = 0; i < MAX_INPUTS; i++) {
        if (!stage->inputs[i].stage) continue;
        const char *only_for = type->inputs[i].only_for;
        if (stage->needed &&
            (!only_for || stage->setup.outputs[output_index(type, only_for)].used)) {
            stage->setup.inputs[i]->used = true;
        } else {
            stage->inputs[i].stage = NULL;
            stage->setup.inputs[i] = NULL;
        }
    }
}

bool plan_prune(Plan *plan, Error *err)
{
    for (int i = 0; i < plan->outlet_count; i++) port_of(plan->outlets[i].port)->used = true;
    bool has_work = false;
    for (int i = plan->stage_count - 1; i >= 0; i--) {
        prune_stage(plan->order[i]);
        has_work |= plan->order[i]->needed;
    }
    if (!has_work)
        return error_input(err, "nothing is published, so nothing would run: add 'publish: [%s]'",
                           plan->order[plan->stage_count - 1]->setup.name) ||
               blame(plan->config->place, err);
    for (int i = 0; i < plan->stage_count; i++)
        if (!plan->order[i]->needed)
            log_note("nothing uses '%s', so it does not run", plan->order[i]->setup.name);
    return true;
}

void plan_close(Plan *plan)
{
    for (int i = plan->stage_count - 1; i >= 0 && !plan->closed; i--) {
        const StageSetup *setup = &plan->stages[i].setup;
        if (setup->type->close) setup->type->close(setup->self);
    }
    plan->closed = true;
}
