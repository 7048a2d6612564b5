#include "support/test.h"

#include "base/folder.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct Path {
    struct Path *next;
    char text[PATH_MAX];
} Path;

static Path *paths;
static char scratch[] = "/tmp/saccade-test-XXXXXX";
static pid_t scratch_owner;

void assert_contains(const char *text, const char *words)
{
    if (!strstr(text, words)) test_fail("\"%s\" is missing from:\n%s", words, text);
}

__attribute__((format(printf, 2, 0))) static const char *
path_in(const char *folder, const char *format, va_list arguments)
{
    Path *path = malloc(sizeof *path);
    if (!path) test_fail("out of memory");
    path->next = paths;
    paths = path;
    const int used = snprintf(path->text, sizeof path->text, "%s/", folder);
    vsnprintf(path->text + used, sizeof path->text - (size_t)used, format, arguments);
    return path->text;
}

const char *test_data_path(const char *format, ...)
{
    const char *folder = getenv("SACCADE_TEST_DATA");
    if (!folder || !*folder) skip();
    va_list arguments;
    va_start(arguments, format);
    const char *path = path_in(folder, format, arguments);
    va_end(arguments);
    return path;
}

static void remove_scratch(void)
{
    Error err;
    if (getpid() == scratch_owner && !folder_remove(scratch, &err)) print_error("%s\n", err.text);
}

const char *test_scratch_path(const char *format, ...)
{
    if (!scratch_owner) {
        assert_non_null(mkdtemp(scratch));
        scratch_owner = getpid();
        assert_int_equal(atexit(remove_scratch), 0);
    }
    va_list arguments;
    va_start(arguments, format);
    const char *path = path_in(scratch, format, arguments);
    va_end(arguments);
    return path;
}

const char *test_scratch_file(const char *name, const char *text)
{
    const char *path = test_scratch_path("%s", name);
    FILE *file = fopen(path, "we");
    if (!file || fputs(text, file) < 0 || fclose(file) != 0) test_fail("cannot write %s", path);
    return path;
}

int count_entries(const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing) test_fail("cannot list %s", folder);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));) count += entry->d_name[0] != '.';
    closedir(listing);
    return count;
}
