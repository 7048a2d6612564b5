/* The call that ORB and SIFT have in common. */
#pragma once

#include "base/payload.h"

/* Enqueues the work of an extractor of any kind, which its own `create` made. `image` is GREY8 or
 * GREY16, and `features` has room for max_features. They are listed from the top of the image down.
 */
typedef bool ExtractFn(void *extractor, const Image *image, const Features *features, Error *err);
