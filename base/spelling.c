#include "base/spelling.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_COMPARED = 64 };

/* Levenshtein's distance, one row at a time. */
static int edit_distance(const char *a, const char *b)
{
    const int columns = (int)strnlen(b, LONGEST_COMPARED);
    int row[LONGEST_COMPARED + 1] = {0};
    for (int j = 0; j <= columns; j++) row[j] = j;
    for (int i = 1; i <= LONGEST_COMPARED && a[i - 1]; i++) {
        int diagonal = row[0];
        row[0] = i;
        for (int j = 1; j <= columns; j++) {
            const int replaced = diagonal + (text_fold(a[i - 1]) != text_fold(b[j - 1]));
            const int skipped = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = replaced < skipped ? replaced : skipped;
        }
    }
    return row[columns];
}

void spelling_offer(Spelling *spelling, const char *valid)
{
    int distance = edit_distance(spelling->given, valid);
    /* "features" for "max_features" is a near miss, however many letters are missing. */
    const bool part = strcasestr(valid, spelling->given) || strcasestr(spelling->given, valid);
    if (part && distance > 2) distance = 2;
    if (!spelling->nearest[0] || distance < spelling->distance) {
        snprintf(spelling->nearest, sizeof spelling->nearest, "%s", valid);
        spelling->distance = distance;
    }
    const size_t used = strlen(spelling->all);
    snprintf(spelling->all + used, sizeof spelling->all - used, "%s%s", used ? ", " : "", valid);
}

Error *spelling_format_advice(const Spelling *spelling, Error *err)
{
    if (!spelling->nearest[0]) return err;
    if (spelling->distance <= 2 + (int)strlen(spelling->nearest) / 4)
        return error_format_suffix(err, "; did you mean '%s'?", spelling->nearest);
    return error_format_suffix(err, "; the nearest is '%s', of: %s", spelling->nearest,
                               spelling->all);
}
