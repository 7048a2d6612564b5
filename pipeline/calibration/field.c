#include "pipeline/calibration/field.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

Field field_get(Field parent, const char *key)
{
    const YamlNode *node = yaml_get(parent.node, key);
    return (Field){parent.path, key, node ? node->line : parent.line, node};
}

void field_get_each(Field parent, const char *const *keys, int count, Field *fields)
{
    for (int i = 0; i < count; i++) fields[i] = field_get(parent, keys[i]);
}

Field field_of_entry(Field parent, const YamlEntry *entry)
{
    return (Field){parent.path, entry->key, entry->line, entry->value};
}

Error *field_locate(Field field, Error *err)
{
    const Error cause = *err;
    return error_format(err, cause.kind, "%s:%d: %s %s", field.path, field.line, field.key,
                        cause.text);
}

typedef struct Numbers {
    double *values;
    int capacity, count;
} Numbers;

static bool add_words(Field field, Numbers *numbers, Error *err)
{
    static const char blanks[] = " \t\n";
    for (const char *at = field.node->text; *(at += strspn(at, blanks));) {
        const int length = (int)strcspn(at, blanks);
        char word[64];
        double value = 0;
        const bool fits = snprintf(word, sizeof word, "%.*s", length - (at[length - 1] == ','),
                                   at) < (int)sizeof word;
        if (!fits && !memchr(at, ',', (size_t)length))
            return field_error(field, err, "is not written as numbers: save it without base64");
        if (!fits || !text_to_real(word, &value))
            return field_error(field, err, "holds '%s', which is no finite number%s", word,
                               strchr(word, ',') ? ": write decimals with a point" : "");
        if (numbers->count == numbers->capacity)
            return field_error(field, err, "has more than %d numbers", numbers->capacity);
        numbers->values[numbers->count++] = value;
        at += length;
    }
    return true;
}

bool field_is_zero(Field field)
{
    double value = 0;
    return field_optional_number(field, &value, &(Error){0}) && value == 0;
}

bool field_is_pickled(const YamlNode *node)
{
    return yaml_get(node, "args") && yaml_get(node, "state");
}

static bool add_numbers(Field field, Numbers *numbers, int depth, Error *err)
{
    if (field.node->kind == YAML_TEXT) return add_words(field, numbers, err);
    if (depth > 3) return field_error(field, err, "is nested too deeply for a matrix");
    if (field_is_pickled(field.node))
        return field_error(field, err, "is a pickled NumPy array: save its tolist() instead");
    if (field.node->kind == YAML_MAP) {
        field.node = yaml_get(field.node, "data");
        return field.node ? add_numbers(field, numbers, depth + 1, err)
                          : field_error(field, err, "has no 'data'");
    }
    for (const YamlEntry *entry = field.node->entries; entry; entry = entry->next) {
        const Field item = {field.path, field.key, entry->line, entry->value};
        const int before = numbers->count;
        if (!add_numbers(item, numbers, depth + 1, err)) return false;
        if (numbers->count == before) return field_error(item, err, "has an empty entry");
    }
    return true;
}

bool field_some_numbers(Field field, double *numbers, int capacity, int *count, Error *err)
{
    if (!field.node) return field_error(field, err, "is missing");
    Numbers found = {.capacity = capacity};
    found.values = numbers;
    const bool read = add_numbers(field, &found, 0, err);
    *count = found.count;
    return read;
}

bool field_numbers(Field field, double *numbers, int count, Error *err)
{
    int found = 0;
    if (!field_some_numbers(field, numbers, count, &found, err)) return false;
    return found == count || field_error(field, err, "has %d numbers, not %d", found, count);
}

bool field_optional_number(Field field, double *number, Error *err)
{
    return !field.node || field_numbers(field, number, 1, err);
}

Word word_of(const char *text)
{
    Word word = {{0}};
    for (size_t length = 0; *text && length + 1 < sizeof word.text; text++)
        if (*text >= 'A' && *text <= 'Z')
            word.text[length++] = (char)(*text - 'A' + 'a');
        else if ((*text >= 'a' && *text <= 'z') || (*text >= '0' && *text <= '9'))
            word.text[length++] = *text;
    return word;
}

bool word_is_one_of(const char *word, const char *words)
{
    const size_t length = strlen(word);
    for (const char *at = words; *at; at += strspn(at, " ")) {
        const size_t span = strcspn(at, " ");
        if (span == length && memcmp(at, word, length) == 0) return true;
        at += span;
    }
    return false;
}
