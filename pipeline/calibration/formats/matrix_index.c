#include "pipeline/calibration/formats/matrix_index.h"

#include "base/text.h"

#include <string.h>

/* Aliases can make a small file an enormous tree. */
enum { MAX_NESTING = 3, MAX_KEYS_VISITED = 20000, MAX_MATRIX_NUMBERS = 16 };

static const char *const spellings[ROLE_COUNT] = {
    [ROLE_MATRIX] = ("k m cm mtx matrix kmatrix cameramat cammatrix cammat "
                     "intrinsic intrinsics intrinsicmatrix intrinsicmtx intrinsicparameters "
                     "intrinsicparams"),
    [ROLE_DISTORTION] =
        ("d dc dist distcoef distcoefs distcoeff distcoeffs distcoefficients "
         "distort distortion distortionvector distortionmatrix distortionparameters "
         "distortioncoef distortioncoefs distortioncoeff distortioncoeffs distortioncoefficient "
         "distortioncoefficients distortionparams distparams distmatrix coeffs kc"),
    [ROLE_ROTATION] = ("r om rot rmat rotmatrix rotation rotationmatrix rotationvector "
                       "rect rectmatrix rectification rectificationmatrix "
                       "stereor rstereo stereorotation stereorotationmatrix"),
    [ROLE_PROJECTION] = "p proj projmatrix projection projectionmatrix",
    [ROLE_TRANSLATION] = ("t trans transvector translation translationvector translationmatrix "
                          "stereot tstereo stereotranslation stereotranslationvector"),
    [ROLE_SECOND_POSE] = "stereotc1c2 tlr",
    [ROLE_BODY_POSE] = "bodyt",
    [ROLE_MODEL] = "distortionmodel fisheyemodel fisheye",
    [ROLE_MIRROR] = "xi",
    [ROLE_WIDTH] = "width imagewidth imgwidth framewidth imagesizewidth resolutionwidth",
    [ROLE_HEIGHT] = "height imageheight imgheight frameheight imagesizeheight resolutionheight",
    [ROLE_SIZE] = "size imagesize imgsize framesize resolution",
    [ROLE_REGION] = "roi",
    [ROLE_BINNING_X] = "binningx",
    [ROLE_BINNING_Y] = "binningy",
    [ROLE_CAMERA_TYPE] = "model modeltype cameratype",
    [ROLE_COLUMNS] = "cols",
    [ROLE_ROWS] = "rows",
    [ROLE_FX] = "fx fu mu gamma1",
    [ROLE_FY] = "fy fv mv gamma2",
    [ROLE_CX] = "cx cu u0 ppx",
    [ROLE_CY] = "cy cv v0 ppy",
    [ROLE_K1] = "k1",
    [ROLE_K2] = "k2",
    [ROLE_P1] = "p1",
    [ROLE_P2] = "p2",
    [ROLE_K3] = "k3",
    [ROLE_K4] = "k4",
    [ROLE_K5] = "k5",
    [ROLE_K6] = "k6",
    [ROLE_SKEW] = "skew",
    [ROLE_OTHER_TERM] = "k0 k7 t1 t2 s1 s2 s3 s4 taux tauy",
    [ROLE_BASELINE] = "stereob",
    [ROLE_FOCAL_BASELINE] = "camerabf focalxbaseline",
    [ROLE_DEPTH_FACTOR] = "depthmapfactor rgbddepthmapfactor",
    [ROLE_POSES_ARE_GUESSES] = "estimateextrinsic",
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

static const char *without(const char *prefix, const char *word)
{
    return text_starts_with(word, prefix) ? word + strlen(prefix) : word;
}

/* Any name may follow "camera", but a camera_rotation is rather its pose on the robot. */
static int find_role(const char *word, Role first, Role end)
{
    const char *rest = without("camera", word);
    for (int role = (int)first; role < (int)end; role++)
        if (word_is_one_of(word, spellings[role]) ||
            (rest != word && role != ROLE_ROTATION && role != ROLE_TRANSLATION &&
             word_is_one_of(rest, spellings[role])))
            return role;
    return -1;
}

/* A key is the name of a role from `first` to before `end`, with or without a label before or after
 * it. -1 if it is not. */
static int classify(const char *key, Role first, Role end, int *label)
{
    const Word word = word_of(without("StereoRectifier.", key));
    int role = find_role(word.text, first, end);
    for (size_t cut = 1; role < 0 && cut < strlen(word.text); cut++) {
        Word head = word;
        head.text[cut] = '\0';
        const char *parts[2] = {head.text, word.text + cut};
        for (int side = 1; role < 0 && side >= 0; side--) {
            const int found = find_word(parts[side], labels, LABEL_COUNT);
            role = found < 0 ? -1 : find_role(parts[!side], first, end);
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
    if (node->kind == YAML_MAP) return yaml_get(node, "data") || field_is_pickled(node);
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
    bool spelt_out;
    int visited, found;
} Indexer;

static bool store(const Indexer *indexer, Field field, Role role, int label, Error *err)
{
    Field *slot = &(label == NO_LABEL ? indexer->unlabelled : &indexer->labelled[label])->of[role];
    if (role == ROLE_OTHER_TERM && field_is_zero(field)) return true;
    if (role != ROLE_OTHER_TERM && slot->node && !say_the_same(*slot, field))
        return field_error(field, err, "disagrees with %s at %s:%d: keep one of them", slot->key,
                           slot->path, slot->line);
    *slot = field;
    return true;
}

static bool index_details(const Indexer *indexer, Field map, int map_label, Error *err)
{
    const Role end = indexer->spelt_out ? ROLE_FX : ROLE_COLUMNS;
    for (const YamlEntry *entry = map.node->entries; entry; entry = entry->next) {
        int label = map_label;
        const int role = classify(entry->key, ROLE_MODEL, end, &label);
        if (role == ROLE_CAMERA_TYPE && !indexer->spelt_out &&
            !names_equidistant(entry->value->text))
            continue;
        if (role >= 0 && !store(indexer, field_of_entry(map, entry), role, label, err))
            return false;
    }
    return true;
}

static bool index_map(Indexer *indexer, Field map, int map_label, int depth, Error *err);

/* cameras: [{...}, {...}] */
static bool index_list(Indexer *indexer, Field list, int depth, Error *err)
{
    int label = 0;
    for (const YamlEntry *entry = list.node->entries; entry && label < LABEL_COUNT;
         entry = entry->next, label++) {
        const Field map = {list.path, list.key, entry->line, entry->value};
        if (map.node->kind == YAML_MAP && !index_map(indexer, map, label, depth, err)) return false;
    }
    return true;
}

static bool index_entry(Indexer *indexer, Field field, int label, int depth, Error *err)
{
    int role = -1;
    if (is_matrix(field.node))
        role = classify(field.key, ROLE_MATRIX, indexer->spelt_out ? ROLE_MODEL : ROLE_SECOND_POSE,
                        &label);
    else if (indexer->spelt_out && field.node->kind == YAML_TEXT)
        role = classify(field.key, ROLE_FX, ROLE_COUNT, &label);
    if (role >= 0) {
        indexer->found++;
        return store(indexer, field, role, label, err);
    }
    if (depth == MAX_NESTING) return true;
    if (field.node->kind == YAML_LIST && text_same_word(field.key, "cameras"))
        return index_list(indexer, field, depth + 1, err);
    const int own = label_of_map(field.key);
    return field.node->kind != YAML_MAP ||
           index_map(indexer, field, own < 0 ? label : own, depth + 1, err);
}

static bool index_map(Indexer *indexer, Field map, int map_label, int depth, Error *err)
{
    const int found_before = indexer->found;
    for (const YamlEntry *entry = map.node->entries; entry; entry = entry->next) {
        const Field field = field_of_entry(map, entry);
        if (++indexer->visited > MAX_KEYS_VISITED)
            return field_error(field, err, "is past the limit of %d keys", MAX_KEYS_VISITED);
        if (!index_entry(indexer, field, map_label, depth, err)) return false;
    }
    return (depth > 0 && indexer->found == found_before) ||
           index_details(indexer, map, map_label, err);
}

bool matrix_index_file(Field file, bool spelt_out, Matrices labelled[LABEL_COUNT],
                       Matrices *unlabelled, Error *err)
{
    return index_map(&(Indexer){labelled, unlabelled, spelt_out, 0, 0}, file, NO_LABEL, 0, err);
}

bool matrices_name_model(const Matrices *keys)
{
    return keys->of[ROLE_MODEL].node && !strcasestr(keys->of[ROLE_MODEL].key, "fisheye");
}

Field matrices_place(const Matrices *keys)
{
    return keys->of[keys->of[ROLE_MATRIX].node ? ROLE_MATRIX : ROLE_FX];
}
