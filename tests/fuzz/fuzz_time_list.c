/* Any text as each kind of a data set's list of times. */
#include "drivers/replay/time_list.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (TimeListKind kind = TIME_LIST_EUROC; kind <= TIME_LIST_DATES; kind++) {
        char *text = strndup((const char *)data, size);
        Arena arena = {0};
        Reel reel;
        Error err = {0};
        if (text && time_list_parse(&reel, kind, "list", text, &arena, &err))
            for (int i = 0; i < reel.count; i++)
                if (reel.shots[i].time_ns <= (i ? reel.shots[i - 1].time_ns : -1)) abort();
        arena_free(&arena);
        free(text);
    }
    return 0;
}
