/* A value in a calibration file, whatever the file's syntax, that knows where it stands. */
#pragma once

#include "pipeline/config/yaml.h"

typedef struct Field {
    const char *path, *key;
    int line;
    const YamlNode *node; /* NULL if there is no such key; the line is then its parent's */
} Field;

Field field_get(Field parent, const char *key);
void field_get_each(Field parent, const char *const *keys, int count, Field *fields);
Field field_of_entry(Field parent, const YamlEntry *entry);

/* Reads a matrix row by row, written as a list, as a list of rows, as {data: ...}, or as numbers
 * with blanks between them. There may be up to `capacity`. */
bool field_some_numbers(Field field, double *numbers, int capacity, int *count, Error *err);
bool field_numbers(Field field, double *numbers, int count, Error *err);
/* Whether it is what Python's yaml.dump makes of a NumPy array, which only Python can read. */
bool field_is_pickled(const YamlNode *node);
/* Leaves the number alone if there is no such key. */
bool field_optional_number(Field field, double *number, Error *err);
/* Or absent. */
bool field_is_zero(Field field);

/* Only the letters, in lower case, and the digits: "distCoeffs_L" gives "distcoeffsl". */
typedef struct Word {
    char text[48];
} Word;
Word word_of(const char *text);
/* Whether a word is one of "these words here". */
bool word_is_one_of(const char *word, const char *words);

/* An input error that starts with "path:line: key ". */
#define field_error(field, err, ...)                                                               \
    error_raised(field_locate(field, error_format(err, ERROR_INPUT, __VA_ARGS__)))
Error *field_locate(Field field, Error *err);
