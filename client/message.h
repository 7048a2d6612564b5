#pragma once

#include <saccade/reader.h>

/* Whether the typed views of a message with this layout stay within `bytes`. */
bool saccade_layout_fits(const SaccadeLayout *layout, uint64_t bytes);
