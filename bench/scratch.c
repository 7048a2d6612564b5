#include "bench/scratch.h"

#include "base/folder.h"
#include "base/log.h"

#include <stdio.h>
#include <stdlib.h>

static void remove_folder(void *folder)
{
    Error err;
    if (!folder_remove(folder, &err)) log_note("%s", err.text);
}

Scratch *scratch_open(Bench *bench, Error *err)
{
    Scratch *scratch = stream_alloc_host(&bench->stream, sizeof *scratch, err);
    if (!scratch) return NULL;
    const char *parent = getenv("TMPDIR");
    snprintf(scratch->folder, sizeof scratch->folder, "%s/saccade-bench-XXXXXX",
             parent && *parent ? parent : "/tmp");
    if (!mkdtemp(scratch->folder)) {
        error_errno(err, "cannot make %s", scratch->folder);
        return NULL;
    }
    return stream_own(&bench->stream, remove_folder, scratch->folder, err) ? scratch : NULL;
}

ScratchPath scratch_path(const Scratch *scratch, const char *name)
{
    ScratchPath path;
    snprintf(path.text, sizeof path.text, "%s/%s", scratch->folder, name);
    return path;
}
