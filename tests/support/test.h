/* cmocka, and what most tests need besides. */
#pragma once

#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Fails the test, and tells analysers that it does not go on. */
#define test_fail(...)                                                                             \
    do {                                                                                           \
        fail_msg(__VA_ARGS__);                                                                     \
        __builtin_unreachable();                                                                   \
    } while (0)

/* For a call that takes `&err`: assert_ok(image_alloc(&image, 8, 8, SACCADE_GREY8, &err)). */
#define assert_ok(call)                                                                            \
    do {                                                                                           \
        Error err = {0};                                                                           \
        if (!(call)) test_fail("%s", err.text);                                                    \
    } while (0)

/* The call must fail with a message that holds `words`. */
#define assert_refused(call, words)                                                                \
    do {                                                                                           \
        Error err = {0};                                                                           \
        if (call) test_fail("accepted, but should say \"%s\"", words);                             \
        assert_contains(err.text, words);                                                          \
    } while (0)

void assert_contains(const char *text, const char *words);

/* The paths below stay valid until the program ends. */

/* A file under SACCADE_TEST_DATA. Skips the test where that is not set. */
PRINTF_LIKE(1) const char *test_data_path(const char *format, ...);
/* A file in a folder of this program's own, which is removed at exit. */
PRINTF_LIKE(1) const char *test_scratch_path(const char *format, ...);
/* Writes a file there and returns its path. */
const char *test_scratch_file(const char *name, const char *text);

/* Of a folder, but for those whose names start with a dot. */
int count_entries(const char *folder);
