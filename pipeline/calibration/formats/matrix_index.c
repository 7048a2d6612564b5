#include "pipeline/calibration/formats/matrix_index.h"

#include <string.h>

/* Aliases can make a small file an enormous tree. */
enum { MAX_NESTING = 3, MAX_KEYS_VISITED = 20000, MAX_MATRIX_NUMBERS = 16 };

static const char *const spellings[ROLE_COUNT] = {
    [ROLE_MATRIX] = ("k m cm mtx matrix kmatrix cameramatrix cameramat cameramtx cammatrix cammat "
                     "intrinsic intrinsics intrinsicmatrix intrinsicmtx intrinsicparameters "
                     "intrinsicparams cameraintrinsics"),
    [ROLE_DISTORTION] =
        ("d dc dist distcoef distcoefs distcoeff distcoeffs distcoefficients "
         "distort distortion distortionvector distortionmatrix distortionparameters "
         "distortioncoeff distortioncoeffs distortioncoefficients"),
    [ROLE_ROTATION] = ("r om rot rmat rotmatrix rotation rotationmatrix rotationvector "
                       "rect rectmatrix rectification rectificationmatrix"),
    [ROLE_PROJECTION] = "p proj projmatrix projection projectionmatrix",
    [ROLE_TRANSLATION] = "t trans transvector translation translationvector translationmatrix",
    [ROLE_MODEL] = "distortionmodel fisheyemodel fisheye",
    [ROLE_MIRROR] = "xi",
    [ROLE_WIDTH] = "width imagewidth imgwidth framewidth camerawidth",
    [ROLE_HEIGHT] = "height imageheight imgheight frameheight cameraheight",
    [ROLE_SIZE] = "size imagesize imgsize framesize resolution cameraresolution",
    [ROLE_REGION] = "roi",
    [ROLE_BINNING_X] = "binningx",
    [ROLE_BINNING_Y] = "binningy",
};

static const char *const labels[LABEL_COUNT] = {
    "0 cam0 camera0",
    "1 cam1 camera1 l left leftcam leftcamera camleft cameraleft",
    "2 cam2 camera2 r right rightcam rightcamera camright cameraright",
    "3 cam3 camera3",
};

static int find_word(const char *word, const char *const *table, int count)
{
    for (int i = 0; i < count; i++)
        if (word_is_one_of(word, table[i])) return i;
    return -1;
}

/* A key is a role's name, with or without a label before or after it. -1 if it is not. */
static int classify(const char *key, int *label)
{
    const Word word = word_of(key);
    int role = find_word(word.text, spellings, ROLE_COUNT);
    for (size_t cut = 1; role < 0 && cut < strlen(word.text); cut++) {
        Word head = word;
        head.text[cut] = '\0';
        const char *parts[2] = {head.text, word.text + cut};
        for (int side = 1; role < 0 && side >= 0; side--) {
            const int found = find_word(parts[side], labels, LABEL_COUNT);
            role = found < 0 ? -1 : find_word(parts[!side], spellings, ROLE_COUNT);
            if (role >= 0) *label = found;
        }
    }
    return role;
}

/* Of a map of further keys, such as cam1 or left_camera_data. -1 if it has none. */
static int label_of_map(const char *key)
{
    const bool left = strcasestr(key, "left"), right = strcasestr(key, "right");
    return find_word(left == right ? word_of(key).text
                     : left        ? "left"
                                   : "right",
                     labels, LABEL_COUNT);
}

/* Rather than a map of further keys, or a lone coefficient such as k1 or p2. */
static bool is_matrix(const YamlNode *node)
{
    if (node->kind == YAML_MAP) return yaml_get(node, "data") != NULL;
    return node->kind == YAML_LIST || strpbrk(node->text, " \t\n");
}

static bool say_the_same(Field a, Field b)
{
    double numbers[2][MAX_MATRIX_NUMBERS];
    int counts[2];
    Error ignored;
    if (!field_some_numbers(a, numbers[0], MAX_MATRIX_NUMBERS, &counts[0], &ignored) ||
        !field_some_numbers(b, numbers[1], MAX_MATRIX_NUMBERS, &counts[1], &ignored))
        return strcmp(a.node->text, b.node->text) == 0;
    return counts[0] == counts[1] &&
           memcmp(numbers[0], numbers[1], counts[0] * sizeof(double)) == 0;
}

typedef struct Indexer {
    Matrices *labelled, *unlabelled;
    int visited, matrices_found;
} Indexer;

static bool store(const Indexer *indexer, Field field, Role role, int label, Error *err)
{
    Field *slot = &(label == NO_LABEL ? indexer->unlabelled : &indexer->labelled[label])->of[role];
    if (slot->node && !say_the_same(*slot, field))
        return field_error(field, err, "disagrees with %s at %s:%d: keep one of them", slot->key,
                           slot->path, slot->line);
    *slot = field;
    return true;
}

static bool index_details(const Indexer *indexer, Field map, int map_label, Error *err)
{
    for (const YamlEntry *entry = map.node->entries; entry; entry = entry->next) {
        int label = map_label;
        const int role = classify(entry->key, &label);
        if (role >= ROLE_MODEL && !store(indexer, field_of_entry(map, entry), role, label, err))
            return false;
    }
    return true;
}

static bool index_map(Indexer *indexer, Field map, int map_label, int depth, Error *err)
{
    const int found_before = indexer->matrices_found;
    for (const YamlEntry *entry = map.node->entries; entry; entry = entry->next) {
        const Field field = field_of_entry(map, entry);
        if (++indexer->visited > MAX_KEYS_VISITED)
            return field_error(field, err, "is past the limit of %d keys", MAX_KEYS_VISITED);
        int label = map_label;
        const int role = classify(entry->key, &label);
        if (role >= 0 && role < ROLE_MODEL && is_matrix(field.node)) {
            indexer->matrices_found++;
            if (!store(indexer, field, role, label, err)) return false;
        } else if (field.node->kind == YAML_MAP && depth < MAX_NESTING) {
            const int own = label_of_map(entry->key);
            if (!index_map(indexer, field, own < 0 ? label : own, depth + 1, err)) return false;
        }
    }
    return (depth > 0 && indexer->matrices_found == found_before) ||
           index_details(indexer, map, map_label, err);
}

bool matrix_index_file(Field file, Matrices labelled[LABEL_COUNT], Matrices *unlabelled, Error *err)
{
    return index_map(&(Indexer){labelled, unlabelled, 0, 0}, file, NO_LABEL, 0, err);
}
