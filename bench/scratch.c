#include "bench/scratch.h"

#include "base/log.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(void *folder)
{
    if (nftw(folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS) != 0)
        log_note("cannot remove %s", (const char *)folder);
}

Scratch *scratch_open(Bench *bench, Error *err)
{
    Scratch *scratch = stream_alloc_host(&bench->stream, sizeof *scratch, err);
    if (!scratch) return NULL;
    const char *parent = getenv("TMPDIR");
    snprintf(scratch->folder, sizeof scratch->folder, "%s/saccade-bench-XXXXXX",
             parent ? parent : "/tmp");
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
