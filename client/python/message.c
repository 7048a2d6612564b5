/* saccade.Message, and the arrays that look into shared memory. */
#include "binding.h"

typedef struct Message {
    PyObject base;
    PyObject *frame;
    const SaccadeMessage *c;
} Message;

PyObject *message_new(PyObject *frame, const SaccadeMessage *message)
{
    Message *self = PyObject_New(Message, &message_type);
    if (!self) return NULL;
    self->frame = Py_NewRef(frame);
    self->c = message;
    return &self->base;
}

static void message_free(Message *self)
{
    Py_DECREF(self->frame);
    PyObject_Free(self);
}

/* Takes over `type`. The array cannot be made writable, since its base offers no buffer. */
static PyObject *view(PyObject *frame, const void *data, PyArray_Descr *type, int dimensions,
                      npy_intp *shape)
{
    PyObject *array = PyArray_NewFromDescr(&PyArray_Type, type, dimensions, shape, NULL,
                                           (void *)data, NPY_ARRAY_CARRAY_RO, NULL);
    if (array && PyArray_SetBaseObject((PyArrayObject *)array, Py_NewRef(frame)) < 0)
        Py_CLEAR(array);
    return array;
}

static PyArray_Descr *sample_type(SaccadeFormat format)
{
    switch (format) {
    case SACCADE_POINTS: return record_type(RECORD_POINT);
    case SACCADE_DISPARITY:
    case SACCADE_DEPTH: return PyArray_DescrFromType(NPY_FLOAT32);
    case SACCADE_GREY16:
    case SACCADE_DEPTH16: return PyArray_DescrFromType(NPY_UINT16);
    default: return PyArray_DescrFromType(NPY_UINT8);
    }
}

PyObject *image_view(PyObject *frame, const SaccadeMessage *message)
{
    const SaccadeImage image = saccade_image(message);
    const SaccadeFormat format = message->layout->format;
    if (!image.pixels) return NULL;
    return view(frame, image.pixels, sample_type(format), format == SACCADE_RGB8 ? 3 : 2,
                (npy_intp[]){(npy_intp)image.height, (npy_intp)image.width, 3});
}

static PyObject *refuse(const Message *self, const char *what)
{
    return PyObject_CallMethod(support, "refuse", "sIs", self->c->topic, self->c->layout->format,
                               what);
}

/* `name` is the property's, for the error if the message has no such entries. */
static PyObject *entries(const Message *self, const void *first, size_t count, Record record,
                         const char *name)
{
    if (!first) return refuse(self, name);
    return view(self->frame, first, record_type(record), 1, &(npy_intp){(npy_intp)count});
}

static PyObject *get_image(Message *self, void *unused)
{
    PyObject *image = image_view(self->frame, self->c);
    return image || PyErr_Occurred() ? image : refuse(self, "image");
}

static PyObject *get_keypoints(Message *self, void *unused)
{
    const SaccadeFeatureList list = saccade_features(self->c);
    return entries(self, list.keypoints, list.count, RECORD_KEYPOINT, "keypoints");
}

static PyObject *get_descriptors(Message *self, void *unused)
{
    const SaccadeFeatureList list = saccade_features(self->c);
    if (!list.descriptors) return refuse(self, "descriptors");
    return view(self->frame, list.descriptors, PyArray_DescrFromType(NPY_UINT8), 2,
                (npy_intp[]){(npy_intp)list.count, (npy_intp)list.descriptor_bytes});
}

static PyObject *get_matches(Message *self, void *unused)
{
    const SaccadeMatchList list = saccade_matches(self->c);
    return entries(self, list.matches, list.count, RECORD_MATCH, "matches");
}

static PyObject *get_stages(Message *self, void *unused)
{
    const SaccadeStageList list = saccade_stages(self->c);
    return entries(self, list.stages, list.count, RECORD_STAGE, "stages");
}

static PyObject *get_header(Message *self, void *unused)
{
    const SaccadeStatus *status = saccade_stages(self->c).header;
    PyObject *one =
        status ? entries(self, status, 1, RECORD_STATUS, "header")
               : entries(self, saccade_matches(self->c).header, 1, RECORD_MATCHES, "header");
    return one ? PyObject_CallMethod(support, "copy_first", "N", one) : NULL;
}

static PyObject *get_layout(Message *self, void *unused) { return layout_new(self->c->layout); }

static PyObject *get_of_layout(Message *self, void *name)
{
    PyObject *layout = layout_new(self->c->layout);
    PyObject *part = layout ? PyObject_GetAttrString(layout, name) : NULL;
    Py_XDECREF(layout);
    return part;
}

static PyObject *get_topic(Message *self, void *unused)
{
    return PyUnicode_FromString(self->c->topic);
}

static PyObject *get_publish_ns(Message *self, void *unused)
{
    return PyLong_FromLongLong(self->c->publish_ns);
}

static PyObject *get_other_frame(Message *self, void *unused)
{
    return PyLong_FromUnsignedLongLong(self->c->stamp.other_frame);
}

static PyObject *get_skew_ns(Message *self, void *unused)
{
    return PyLong_FromLongLong(self->c->stamp.skew_ns);
}

static PyObject *message_repr(Message *self)
{
    return PyUnicode_FromFormat("<saccade.Message %s of frame %llu>", self->c->topic,
                                (unsigned long long)self->c->stamp.frame);
}

static PyGetSetDef properties[] = {
    {"topic", (getter)get_topic},
    {"layout", (getter)get_layout},
    {"format", (getter)get_of_layout, .closure = "format"},
    {"camera", (getter)get_of_layout, .closure = "camera"},
    {"publish_ns", (getter)get_publish_ns},
    {"other_frame", (getter)get_other_frame},
    {"skew_ns", (getter)get_skew_ns},
    {"image", (getter)get_image},
    {"keypoints", (getter)get_keypoints},
    {"descriptors", (getter)get_descriptors},
    {"matches", (getter)get_matches},
    {"stages", (getter)get_stages},
    {"header", (getter)get_header},
    {0},
};

PyTypeObject message_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "saccade.Message",
    .tp_doc = "One topic's result for one frame.",
    .tp_basicsize = sizeof(Message),
    .tp_dealloc = (destructor)message_free,
    .tp_repr = (reprfunc)message_repr,
    .tp_getset = properties,
};
