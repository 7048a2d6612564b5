/* Frames on their way to the disk. They are copied, so that the pipeline gets its memory back at
 * once, and then encoded by threads of low priority. */
#pragma once

#include "cli/record/recording.h"

#include <saccade/reader.h>

/* COMPRESSION_AUTO leaves it out for as long as the threads are falling behind. */
typedef enum Compression { COMPRESSION_AUTO, COMPRESSION_ALWAYS, COMPRESSION_NEVER } Compression;

typedef struct Backlog Backlog;

/* For a recording that has begun. */
Backlog *backlog_create(Recording *recording, Compression compression, Error *err);
/* Waits if the backlog is full. False once writing has failed: backlog_finish says how. */
bool backlog_add(Backlog *backlog, const SaccadeFrame *frame);
/* Writes what is left, and frees the backlog. */
bool backlog_finish(Backlog *backlog, Error *err);
