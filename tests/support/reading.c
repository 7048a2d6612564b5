#include "support/reading.h"

#include "support/process.h"

SaccadeReader *reader_open(const char *address)
{
    use_private_runtime_folder();
    SaccadeReader *reader = NULL;
    if (saccade_open(&reader, address, 0) != 0) test_fail("%s", saccade_error());
    return reader;
}

const SaccadeFrame *reader_next(SaccadeReader *reader)
{
    const SaccadeFrame *frame = NULL;
    if (saccade_read(reader, &frame, PATIENCE_MS) != 0) test_fail("%s", saccade_error());
    return frame;
}
