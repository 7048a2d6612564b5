/* A key of the config. Parsing, errors, --help, flags and the reference all come from tables of
 * these, each ending in {0}. */
#pragma once

#include "base/arena.h"

#include <stddef.h>

typedef struct Size {
    int width, height;
} Size;

typedef struct TextList {
    const char **items;
    int count;
} TextList;

typedef enum KeyType {
    KEY_INT,    /* int */
    KEY_REAL,   /* double */
    KEY_BOOL,   /* bool */
    KEY_CHOICE, /* int or enum: an index into `choices` */
    KEY_SIZE,   /* Size, written 1280x720; the range is that of each side */
    KEY_TEXT,   /* const char * */
    KEY_PATH,   /* const char *: a file or folder that exists, relative to the config file */
    KEY_TEXTS,  /* TextList, from one value or a list */
    KEY_PATHS,  /* TextList, the same for paths */
    KEY_MAP,    /* TextList of name, value, name, value, from {name: value, ...} */
} KeyType;

typedef struct Key {
    const char *name;
    KeyType type;
    size_t offset; /* of its value in the settings struct */
    /* The default, as a user would write it. With none, an absent key leaves its value zero. */
    const char *fallback;
    const char *help; /* one line */
    double min, max;
    const char *unit;
    const char *const *choices; /* ending in NULL */
    bool required;
} Key;

/* KEY(Stereo, disparities, KEY_INT, "128", "How far to search", .min = 1, .max = 512, .unit = "px")
 * is for the member `disparities` of the struct Stereo; KEY_AT names another member. */
#define KEY_AT(settings, key, member, key_type, default_text, ...)                                 \
    {                                                                                              \
        .name = #key, .type = (key_type), .offset = offsetof(settings, member),                    \
        .fallback = (default_text), .help = __VA_ARGS__                                            \
    }
#define KEY(settings, key, ...) KEY_AT(settings, key, key, __VA_ARGS__)

/* For a default that an operation gives as a macro. */
#define QUOTED(value) #value
#define TEXT_OF(macro) QUOTED(macro)

/* A value as it was written, in the file or on the command line. */
typedef struct Setting {
    const char *name;
    TextList values;
    enum { WRITTEN_SINGLE, WRITTEN_LIST, WRITTEN_MAP } form;
    const char *place;  /* "front.yaml:7" or "--set" */
    const char *folder; /* that relative paths start from, ending in a slash, or "" */
    struct Setting *next;
} Setting;

const Key *key_find(const Key *table, const char *name);
bool key_takes_list(const Key *key);
/* Gives every key of the table its default. */
bool keys_set_defaults(const Key *table, void *settings, Arena *arena, Error *err);
bool key_set(const Key *key, const Setting *setting, void *settings, Arena *arena, Error *err);
/* What the key takes, in a few words: "1 to 512 px". */
void key_describe(const Key *key, char *text, size_t size);
