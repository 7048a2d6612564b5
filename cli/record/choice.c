#include "cli/record/choice.h"

#include "cli/reading.h"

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

/* Of a stage's outputs, the best first. The first of all may be published under its bare name. */
static const char *const pairs[][2] = {
    {".raw_left", ".raw_right"}, {".left", ".right"}, {"", ".right"}, {0}};
static const char *const singles[][2] = {{".left"}, {""}, {".color"}, {".depth"}, {0}};

static bool find_earliest(const Topics *topics, SaccadeStageList status,
                          const char *const (*choices)[2], const char *names[2])
{
    for (const SaccadeStage *stage = status.stages; stage < status.stages + status.count; stage++)
        for (int i = 0; choices[i][0]; i++) {
            names[0] = find_topic(topics, stage, choices[i][0]);
            names[1] = choices[i][1] ? find_topic(topics, stage, choices[i][1]) : "";
            if (names[0] && names[1]) return true;
        }
    return false;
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
    const char *names[2];
    if (find_earliest(&topics, status, pairs, names) ||
        find_earliest(&topics, status, singles, names))
        return arena_printf(arena, err, "%s/%s%s%s", pipeline, names[0], names[1][0] ? "," : "",
                            names[1]);
    const char *source = status.count ? status.stages[0].name : "camera";
    error_input(
        err,
        "'%s' publishes no images to record: add %.31s.left, and for a pair %.31s.right, to "
        "`publish` in its config",
        pipeline, source, source);
    return NULL;
}
