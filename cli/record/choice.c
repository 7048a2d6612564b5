#include "cli/record/choice.h"

#include "base/log.h"
#include "cli/describe.h"

#include <stdio.h>
#include <string.h>

enum { LIST_TIMEOUT_MS = 2000 };

typedef struct Topics {
    SaccadeTopic all[SACCADE_MAX_TOPICS];
    int count;
} Topics;

bool is_recordable(const SaccadeLayout *layout)
{
    return layout->format == SACCADE_GREY8 || layout->format == SACCADE_GREY16 ||
           layout->format == SACCADE_RGB8 || layout->format == SACCADE_DEPTH16;
}

static const char *find_topic(const Topics *topics, const SaccadeStage *stage, const char *suffix)
{
    char name[2 * SACCADE_NAME_BYTES];
    snprintf(name, sizeof name, "%.*s%s", (int)sizeof stage->name, stage->name, suffix);
    for (const SaccadeTopic *topic = topics->all; topic < topics->all + topics->count; topic++)
        if (strcasecmp(topic->name, name) == 0 && is_recordable(&topic->layout)) return topic->name;
    return NULL;
}

static const char *find_first_image(const Topics *topics, const SaccadeStage *stage)
{
    static const char *const suffixes[] = {"", ".left", ".color", ".depth"};
    const char *found = NULL;
    for (int i = 0; i < COUNT_OF(suffixes) && !found; i++)
        found = find_topic(topics, stage, suffixes[i]);
    return found;
}

const char *choose_recorded_topics(const char *pipeline, SaccadeStageList status, Arena *arena,
                                   Error *err)
{
    Topics topics;
    topics.count = saccade_list_topics(pipeline, topics.all, COUNT_OF(topics.all), LIST_TIMEOUT_MS);
    if (topics.count < 0) {
        reader_error(topics.count, err);
        return NULL;
    }
    const char *source = status.count ? status.stages[0].name : "camera";
    for (int eyes = 2; eyes > 0; eyes--)
        for (size_t i = 0; i < status.count; i++) {
            const char *first = find_first_image(&topics, &status.stages[i]);
            const char *right = find_topic(&topics, &status.stages[i], ".right");
            if (!first || (eyes == 2 && !right)) continue;
            if (i > 0)
                log_note("'%.31s' publishes too little, so a later stage is recorded", source);
            return arena_printf(arena, err, "%s/%s%s%s", pipeline, first, right ? "," : "",
                                right ? right : "");
        }
    error_input(
        err,
        "'%s' publishes no images to record: add %.31s.left, and for a pair %.31s.right, to "
        "`publish` in its config",
        pipeline, source, source);
    return NULL;
}
