#include "cli/output.h"

#include "drivers/whole_file.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

/* Standard output, a pipe or a device, whose name tells nothing of what it takes. */
static bool is_stream(const char *path)
{
    struct stat status;
    return names_standard_output(path) || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

bool output_names_image(const char *path, bool may_be_pfm, Error *err)
{
    return !path || is_stream(path) || has_extension(path, ".png") ||
           (may_be_pfm && has_extension(path, ".pfm")) ||
           error_input(err, "%s must end in .png%s", path, may_be_pfm ? " or .pfm" : "");
}

bool output_names_table(const char *path, Error *err)
{
    static const char *const pictures[] = {".png", ".jpg", ".jpeg", ".pgm", ".ppm", ".pfm"};
    for (int i = 0; i < COUNT_OF(pictures); i++)
        if (has_extension(path, pictures[i]))
            return error_input(err, "%s would hold a table of text: for a picture, use --picture",
                               path);
    return true;
}

/* A file is written beside its place and then renamed, so it is the folder that must allow it. */
static bool resolve_file(const char *path, char full[PATH_MAX])
{
    char copy[PATH_MAX];
    char folder[PATH_MAX];
    if (realpath(path, full)) path = full;
    snprintf(copy, sizeof copy, "%s", path);
    if (!realpath(dirname(copy), folder) || access(folder, W_OK | X_OK) != 0) return false;
    const char *slash = strrchr(path, '/');
    errno = ENAMETOOLONG;
    return path == full ||
           snprintf(full, PATH_MAX, "%s/%s", folder, slash ? slash + 1 : path) < PATH_MAX;
}

bool output_resolve(const char *path, char full[PATH_MAX], Error *err)
{
    if (names_standard_output(path)) {
        snprintf(full, PATH_MAX, "-");
        return true;
    }
    struct stat status;
    if ((stat(path, &status) == 0 && S_ISDIR(status.st_mode)) || path[strlen(path) - 1] == '/')
        return error_input(err, "%s is a folder: name a file in it", path);
    snprintf(full, PATH_MAX, "%s", path);
    return (is_stream(path) ? access(path, W_OK) == 0 : resolve_file(path, full)) ||
           error_input_errno(err, "cannot create %s", path);
}
