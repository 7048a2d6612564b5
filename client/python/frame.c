/* saccade.Frame, which is the lease. */
#include "binding.h"

#include <structmember.h>

typedef struct Frame {
    PyObject base;
    const SaccadeFrame *c;
    PyObject *names; /* a tuple of its topics, as the reader's address spells them */
    unsigned generation;
    SaccadeStamp stamp;
    uint64_t skipped;
} Frame;

PyObject *frame_new(const SaccadeFrame *frame, PyObject *names)
{
    Frame *self = PyObject_New(Frame, &frame_type);
    if (!self) {
        saccade_release(frame);
        return NULL;
    }
    *self = (Frame){self->base,    frame, Py_NewRef(names), generation, frame->messages[0].stamp,
                    frame->skipped};
    return &self->base;
}

static void frame_free(Frame *self)
{
    if (self->generation == generation) saccade_release(self->c);
    Py_DECREF(self->names);
    PyObject_Free(self);
}

static Py_ssize_t frame_length(Frame *self) { return (Py_ssize_t)self->c->count; }

static PyObject *frame_item(Frame *self, Py_ssize_t index)
{
    if (index >= 0 && index < frame_length(self))
        return message_new(&self->base, &self->c->messages[index]);
    return PyErr_Format(PyExc_IndexError, "this reader has %zd topic(s)", frame_length(self));
}

static PyObject *frame_subscript(Frame *self, PyObject *key)
{
    if (!PyUnicode_Check(key)) {
        const Py_ssize_t index = PyNumber_AsSsize_t(key, PyExc_IndexError);
        return index == -1 && PyErr_Occurred() ? NULL : PySequence_GetItem(&self->base, index);
    }
    for (Py_ssize_t i = 0; i < frame_length(self); i++)
        if (PyUnicode_Compare(key, PyTuple_GET_ITEM(self->names, i)) == 0)
            return frame_item(self, i);
    return PyObject_CallMethod(support, "find_message", "OOO", self, self->names, key);
}

/* Otherwise Python would compare the name with each message, and never find it. */
static int frame_contains(Frame *self, PyObject *topic)
{
    if (!PyUnicode_Check(topic)) return 0;
    PyObject *message = frame_subscript(self, topic);
    const bool found = message != NULL;
    Py_XDECREF(message);
    if (!found && !PyErr_ExceptionMatches(PyExc_KeyError)) return -1;
    PyErr_Clear();
    return found;
}

static PyObject *get_depth(Frame *self, void *unused)
{
    for (size_t i = 0; i < self->c->count; i++)
        if (saccade_depth(&self->c->messages[i]))
            return image_view(&self->base, &self->c->messages[i]);
    return PyErr_Format(PyExc_TypeError, "none of this reader's topics holds DEPTH: %R",
                        self->names);
}

static PyObject *frame_repr(Frame *self)
{
    return PyUnicode_FromFormat("<saccade.Frame %llu of %R>", (unsigned long long)self->stamp.frame,
                                self->names);
}

static PyMemberDef members[] = {
    {"number", T_ULONGLONG, offsetof(Frame, stamp.frame), READONLY},
    {"capture_ns", T_LONGLONG, offsetof(Frame, stamp.capture_ns), READONLY},
    {"source_ns", T_LONGLONG, offsetof(Frame, stamp.source_ns), READONLY},
    {"skipped", T_ULONGLONG, offsetof(Frame, skipped), READONLY},
    {0},
};
static PyGetSetDef properties[] = {{"depth", (getter)get_depth}, {0}};
static PySequenceMethods as_sequence = {.sq_length = (lenfunc)frame_length,
                                        .sq_item = (ssizeargfunc)frame_item,
                                        .sq_contains = (objobjproc)frame_contains};
static PyMappingMethods as_mapping = {.mp_subscript = (binaryfunc)frame_subscript};

PyTypeObject frame_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "saccade.Frame",
    .tp_doc = "The messages of one camera frame, leased while it or any view of it is alive.",
    .tp_basicsize = sizeof(Frame),
    .tp_dealloc = (destructor)frame_free,
    .tp_repr = (reprfunc)frame_repr,
    .tp_iter = PySeqIter_New,
    .tp_as_sequence = &as_sequence,
    .tp_as_mapping = &as_mapping,
    .tp_members = members,
    .tp_getset = properties,
};
