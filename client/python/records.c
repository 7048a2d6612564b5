/* The structs of the results, as NumPy types. The compiler supplies the offsets. */
#include "binding.h"

typedef struct Field {
    const char *name, *format;
    Py_ssize_t offset;
} Field;

enum { MAX_FIELDS = 12 };

/* clang-format off */
#define FIELD(type, name, format) {#name, format, offsetof(Saccade##type, name)}
static const struct {
    Py_ssize_t bytes;
    Field fields[MAX_FIELDS]; /* ending in a zeroed one */
} records[RECORD_COUNT] = {
    [RECORD_POINT] = {sizeof(SaccadePoint), {
        FIELD(Point, x, "f4"), FIELD(Point, y, "f4"), FIELD(Point, z, "f4"),
        FIELD(Point, r, "u1"), FIELD(Point, g, "u1"), FIELD(Point, b, "u1"), FIELD(Point, a, "u1")}},
    [RECORD_KEYPOINT] = {sizeof(SaccadeKeypoint), {
        FIELD(Keypoint, x, "f4"), FIELD(Keypoint, y, "f4"), FIELD(Keypoint, size, "f4"),
        FIELD(Keypoint, angle, "f4"), FIELD(Keypoint, response, "f4"), FIELD(Keypoint, level, "u4")}},
    [RECORD_MATCHES] = {sizeof(SaccadeMatches), {
        FIELD(Matches, count, "u4"), FIELD(Matches, inliers, "u4"), FIELD(Matches, model_kind, "u4"),
        FIELD(Matches, vertical_offset, "f4"), FIELD(Matches, model, "(3,3)f8"),
        FIELD(Matches, max_error, "f4")}},
    [RECORD_MATCH] = {sizeof(SaccadeMatch), {
        FIELD(Match, index1, "u4"), FIELD(Match, index2, "u4"),
        FIELD(Match, x1, "f4"), FIELD(Match, y1, "f4"), FIELD(Match, x2, "f4"), FIELD(Match, y2, "f4"),
        FIELD(Match, distance, "f4"), FIELD(Match, inlier, "u4"), FIELD(Match, track, "u8"),
        FIELD(Match, age, "u4"), FIELD(Match, point, "3f4")}},
    [RECORD_STATUS] = {sizeof(SaccadeStatus), {
        FIELD(Status, count, "u4"), FIELD(Status, readers, "u4"), FIELD(Status, uptime_ns, "i8"),
        FIELD(Status, device, "S96")}},
    [RECORD_STAGE] = {sizeof(SaccadeStage), {
        FIELD(Stage, name, "S32"), FIELD(Stage, type, "S32"), FIELD(Stage, state, "u4"),
        FIELD(Stage, rate_hz, "f4"), FIELD(Stage, device_ms, "f4"), FIELD(Stage, age_p50_ms, "f4"),
        FIELD(Stage, age_p99_ms, "f4"), FIELD(Stage, readers, "u4"), FIELD(Stage, frames, "u8"),
        FIELD(Stage, drops, "5u8")}},
};
/* clang-format on */
_Static_assert(SACCADE_DROP_CAUSES == 5, "the format of `drops` must follow");

static PyObject *types[RECORD_COUNT];

static PyObject *field_list(const Field *fields)
{
    Py_ssize_t count = 0;
    while (fields[count].name) count++;
    PyObject *list = PyList_New(count);
    for (Py_ssize_t i = 0; list && i < count; i++) {
        PyObject *field = Py_BuildValue("ssn", fields[i].name, fields[i].format, fields[i].offset);
        if (!field || PyList_SetItem(list, i, field) < 0) Py_CLEAR(list);
    }
    return list;
}

bool records_init(void)
{
    for (int i = 0; i < RECORD_COUNT; i++) {
        types[i] = PyObject_CallMethod(support, "record", "nN", records[i].bytes,
                                       field_list(records[i].fields));
        if (!types[i]) return false;
    }
    return true;
}

PyArray_Descr *record_type(Record record) { return (PyArray_Descr *)Py_NewRef(types[record]); }
