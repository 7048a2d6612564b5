#include "drivers/whole_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool names_standard_output(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

/* It has the permissions of the file that it replaces, if any, and is never more open than that. */
static FILE *create_draft(const char *draft, const struct stat *replaced)
{
    const mode_t mode = replaced ? replaced->st_mode & ACCESSPERMS : DEFFILEMODE;
    const int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0) return NULL;
    /* This undoes the umask. It fails on file systems without permissions, such as FAT. */
    if (replaced) (void)fchmod(fd, mode);
    FILE *stream = fdopen(fd, "wb");
    if (!stream) {
        close(fd);
        unlink(draft);
    }
    return stream;
}

bool whole_file_open(WholeFile *file, const char *path, Error *err)
{
    if (names_standard_output(path)) {
        *file = (WholeFile){stdout, "the output", ""};
        return true;
    }
    struct stat existing;
    const bool exists = stat(path, &existing) == 0, direct = exists && !S_ISREG(existing.st_mode);
    /* A link stays a link: it is its target that is replaced. */
    if ((direct || !realpath(path, file->path)) &&
        snprintf(file->path, sizeof file->path, "%s", path) >= (int)sizeof file->path)
        return error_input(err, "the path %.60s... is too long", path);
    file->draft[0] = '\0';
    if (!direct) snprintf(file->draft, sizeof file->draft, "%s.%d.part", file->path, getpid());
    file->stream =
        direct ? fopen(path, "wbe") : create_draft(file->draft, exists ? &existing : NULL);
    return file->stream || error_input_errno(err, "cannot create %s", path);
}

bool whole_file_close(WholeFile *file, bool written, Error *err)
{
    const bool sound = !ferror(file->stream);
    const bool closed = (file->stream == stdout ? fflush : fclose)(file->stream) == 0;
    file->stream = NULL;
    if (written && sound && closed && (!file->draft[0] || rename(file->draft, file->path) == 0))
        return true;
    if (written)
        error_errno(err, "cannot write %s", file->path);
    else
        error_prefix(err, "%s", file->path);
    if (file->draft[0]) unlink(file->draft);
    return false;
}
