/* Finds what a misspelt name was meant to be. Start from {.given = name}, offer each valid name,
 * then have the advice added to the error. */
#pragma once

#include "base/error.h"

typedef struct Spelling {
    const char *given;
    char nearest[96], all[640];
    int distance;
} Spelling;

void spelling_offer(Spelling *spelling, const char *valid);
/* Always false, like the macros of base/error.h. */
#define spelling_advise(spelling, err) error_raised(spelling_format_advice(spelling, err))
Error *spelling_format_advice(const Spelling *spelling, Error *err);
