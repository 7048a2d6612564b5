/* The reader library, for a test that expects it to succeed. */
#pragma once

#include <saccade/reader.h>

/* Only a test that has hung waits this long, however busy the machine is. */
enum { PATIENCE_MS = 240000 };

/* In the test's own runtime folder. */
SaccadeReader *reader_open(const char *address);
/* For saccade_release. */
const SaccadeFrame *reader_next(SaccadeReader *reader);
