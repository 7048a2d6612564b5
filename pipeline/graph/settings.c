#include "pipeline/graph/settings.h"

#include "base/spelling.h"
#include "base/text.h"

#include <string.h>

const Key pipeline_keys[] = {
    KEY(PipelineSettings, name, KEY_TEXT, NULL, "What readers call the pipeline", .required = true),
    KEY(PipelineSettings, publish, KEY_TEXTS, NULL,
        "The outputs that readers can have, each as STAGE.OUTPUT, or STAGE for its first"),
    KEY_AT(PipelineSettings, backend, device.backend, KEY_CHOICE, "auto",
           "Where to compute; auto takes the CPU only if there is no GPU or no CUDA",
           .choices = backend_names),
    KEY_AT(PipelineSettings, device, device.index, KEY_INT, "0", "Which GPU", .max = 63),
    KEY_AT(PipelineSettings, sms, device.sms, KEY_INT, "0",
           "Keep to this many of the GPU's multiprocessors; 0 uses all", .max = 1024),
    KEY(PipelineSettings, max_readers, KEY_INT, "8", "Readers that each topic may have at once",
        .min = 1, .max = MAX_READERS),
    KEY(PipelineSettings, leases, KEY_INT, "2", "Frames that each reader may hold at once",
        .min = 1, .max = MAX_LEASES),
    KEY(PipelineSettings, wait_for_readers, KEY_INT, "0",
        "Start once this many readers are connected; a replay then also waits for them at each "
        "frame, so that they miss none",
        .max = MAX_READERS),
    KEY(PipelineSettings, stall_timeout, KEY_REAL, NULL,
        "Stop with an error when a stage takes this long over a frame; 10 on a GPU, 300 on the CPU",
        .min = 0.1, .max = 86400, .unit = "s"),
    {0},
};

const Key every_stage_keys[] = {
    KEY(ThreadSettings, type, KEY_TEXT, NULL, "What the stage does", .required = true),
    KEY(ThreadSettings, priority, KEY_INT, "0",
        "Of its CUDA stream: higher goes first when the GPU is full", .max = 5),
    KEY_AT(ThreadSettings, cpus, cpu_names, KEY_TEXTS, NULL,
           "The cores that its thread may run on, as in [2, 3]"),
    KEY(ThreadSettings, realtime, KEY_INT, "0",
        "SCHED_FIFO priority of its thread; 0 leaves it an ordinary one", .max = 99),
    KEY(ThreadSettings, max_skew, KEY_REAL, "0.002",
        "With inputs from two cameras: how far apart two frames that go together may be. Keep it "
        "under half a frame's time",
        .max = 1, .unit = "s"),
    {0},
};

static void offer_keys(Spelling *spelling, const Key *table)
{
    for (const Key *key = table; key && key->name; key++) spelling_offer(spelling, key->name);
}

static bool refuse_key(const Setting *setting, const Spelling *spelling, Error *err)
{
    error_input(err, "unknown key '%s'", setting->name);
    if (strchr(setting->name, ':')) return error_suffix(err, ": put a space after the colon");
    return spelling_advise(spelling, err);
}

static bool has_required_keys(const Key *table, const Setting *written, Error *err)
{
    for (const Key *key = table; key && key->name; key++)
        if (key->required && !setting_find(written, key->name))
            return error_input(err, "the key '%s' is missing (%s)", key->name, key->help);
    return true;
}

/* Names end up in a socket's path, in topics and in threads' names. */
static bool is_valid_name(const char *name, Error *err)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    const size_t length = strlen(name);
    if (length > 0 && length <= MAX_NAME_LENGTH && strspn(name, allowed) == length && *name != '-')
        return true;
    return error_input(err, "'%s' cannot be a name: use 1 to %d letters, digits, _ and -", name,
                       MAX_NAME_LENGTH);
}

bool read_pipeline_settings(Config *config, PipelineSettings *settings, Error *err)
{
    if (!keys_set_defaults(pipeline_keys, settings, &config->arena, err)) return false;
    for (const Setting *setting = config->settings; setting; setting = setting->next) {
        const Key *key = key_find(pipeline_keys, setting->name);
        if (!key) {
            Spelling spelling = {.given = setting->name};
            offer_keys(&spelling, pipeline_keys);
            spelling_offer(&spelling, "stages");
            return refuse_key(setting, &spelling, err) || blame(setting->place, err);
        }
        if (!key_set(key, setting, settings, &config->arena, err))
            return blame(setting->place, err);
    }
    if (!has_required_keys(pipeline_keys, config->settings, err)) return blame(config->place, err);
    if (!is_valid_name(settings->name, err))
        return blame(setting_find(config->settings, "name")->place, err);
    if (settings->wait_for_readers > settings->max_readers)
        return error_input(err, "wait_for_readers is more than max_readers: raise max_readers") ||
               blame(setting_find(config->settings, "wait_for_readers")->place, err);
    return true;
}

bool blame_stage(const StageConfig *stage, const char *key, Error *err)
{
    const Setting *setting = key ? setting_find(stage->settings, key) : NULL;
    if (stage->place) error_prefix(err, "stage '%s'", stage->name);
    return blame(setting && setting->place ? setting->place : stage->place, err);
}

const StageType *stage_type_find(const StageType *const *types, const char *name)
{
    for (; types && *types; types++)
        if (text_same_word((*types)->name, name)) return *types;
    return NULL;
}

const StageType *stage_type_require(const StageType *const *extra, const char *name, Error *err)
{
    const StageType *type = stage_type_find(extra, name);
    if (!type) type = stage_type_find(stage_types, name);
    if (type) return type;

    Spelling spelling = {.given = name};
    for (const StageType *const *each = stage_types; *each; each++)
        spelling_offer(&spelling, (*each)->name);
    for (; extra && *extra; extra++) spelling_offer(&spelling, (*extra)->name);
    if (*name) {
        error_input(err, "unknown type '%s'", name);
        spelling_advise(&spelling, err);
    } else {
        error_input(err, "it needs the key 'type', with one of: %s", spelling.all);
    }
    return NULL;
}

static const char *written_type(const StageConfig *stage)
{
    const Setting *setting = setting_find(stage->settings, "type");
    return setting && setting->form == WRITTEN_SINGLE ? setting->values.items[0] : "";
}

static bool names_an_input(const StageType *type, const char *key)
{
    for (int i = 0; i < MAX_INPUTS && type->inputs[i].name; i++)
        if (text_same_word(key, type->inputs[i].name) || text_same_word(key, "input")) return true;
    return false;
}

static bool read_stage_key(const Setting *setting, StageSetup *setup, ThreadSettings *thread,
                           Error *err)
{
    const StageType *type = setup->type;
    const Key *key = key_find(type->keys, setting->name);
    if (!key) key = key_find(type->shared_keys, setting->name);
    if (key) return key_set(key, setting, setup->self, setup->arena, err);
    key = key_find(every_stage_keys, setting->name);
    if (key) return key_set(key, setting, thread, setup->arena, err);
    if (names_an_input(type, setting->name))
        return setting->form == WRITTEN_SINGLE ||
               error_input(err, "'%s' takes one name, as STAGE or STAGE.OUTPUT", setting->name);

    Spelling spelling = {.given = setting->name};
    if (type->inputs[0].name && strcmp(type->inputs[0].name, "input") != 0)
        spelling_offer(&spelling, "input");
    for (int i = 0; i < MAX_INPUTS && type->inputs[i].name; i++)
        spelling_offer(&spelling, type->inputs[i].name);
    offer_keys(&spelling, type->keys);
    offer_keys(&spelling, type->shared_keys);
    offer_keys(&spelling, every_stage_keys);
    return refuse_key(setting, &spelling, err);
}

static bool read_cpus(ThreadSettings *thread, Error *err)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return error_errno(err, "cannot list the cores");
    for (int i = 0; i < thread->cpu_names.count; i++) {
        const char *name = thread->cpu_names.items[i];
        int64_t cpu = 0;
        if (!text_to_integer(name, &cpu) || cpu < 0 || cpu >= CPU_SETSIZE ||
            !CPU_ISSET(cpu, &allowed))
            return error_input(err,
                               "cpus: '%s' is not one of the %d cores that this process may "
                               "use: list their numbers, from 0",
                               name, CPU_COUNT(&allowed));
        CPU_SET(cpu, &thread->cpus);
    }
    return true;
}

bool read_stage_settings(const StageConfig *stage, const StageType *const *extra, Arena *arena,
                         StageSetup *setup, ThreadSettings *thread, Error *err)
{
    if (!is_valid_name(stage->name, err)) return blame(stage->place, err);
    if (text_same_word(stage->name, "status"))
        return error_input(err, "'status' is the name of a built-in topic: rename the stage") ||
               blame(stage->place, err);
    const StageType *type = stage_type_require(extra, written_type(stage), err);
    if (!type) return blame_stage(stage, "type", err);
    *setup = (StageSetup){.name = stage->name,
                          .type = type,
                          .self = arena_alloc(arena, type->size, err),
                          .arena = arena,
                          .written = stage->settings};
    if (!setup->self || !keys_set_defaults(type->keys, setup->self, arena, err) ||
        !keys_set_defaults(type->shared_keys, setup->self, arena, err) ||
        !keys_set_defaults(every_stage_keys, thread, arena, err))
        return false;
    for (const Setting *setting = stage->settings; setting; setting = setting->next)
        if (!read_stage_key(setting, setup, thread, err))
            return blame_stage(stage, setting->name, err);
    if (!has_required_keys(type->keys, stage->settings, err) ||
        !has_required_keys(type->shared_keys, stage->settings, err))
        return blame_stage(stage, NULL, err);
    return read_cpus(thread, err) || blame_stage(stage, "cpus", err);
}
