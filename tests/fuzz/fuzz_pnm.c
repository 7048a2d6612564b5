/* Any bytes as a PNM image. */
#include "drivers/image_file.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0 || data[0] == 0x89 || data[0] == 0xff) return 0; /* libpng's and libjpeg's */
    FILE *stream = fmemopen((void *)data, size, "r");
    if (!stream) return 0;
    ImageFile file = {0};
    Error err = {0};
    if (image_file_decode(&file, stream, &err))
        image_file_stretch(&file, image_file_bits_used(&file));
    else if (!err.text[0])
        abort();
    image_file_free(&file);
    fclose(stream);
    return 0;
}
