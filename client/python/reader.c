/* saccade.Reader. */
#include "binding.h"

#include <math.h>
#include <pthread.h>

static const double tick_s = 0.1; /* how long a wait can keep close() in another thread waiting */
static const double patience_s = 2;

typedef struct Reader {
    PyObject base;
    SaccadeReader *c; /* used under `lock`, which is taken only without the GIL; NULL once closed */
    pthread_mutex_t lock;
    bool closed;
    unsigned generation;
    PyObject *names;
} Reader;

static PyObject *reader_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    static char *names[] = {"address", "newest", NULL};
    const char *address = NULL;
    int newest = 0;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "s|$p:Reader", names, &address, &newest))
        return NULL;
    Reader *self = (Reader *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    self->generation = generation;
    const int result = saccade_open(&self->c, address, newest ? SACCADE_NEWEST : 0);
    self->names = result < 0 ? raise_failure(result)
                             : PyObject_CallMethod(support, "topic_names", "s", address);
    if (!self->names) Py_CLEAR(self);
    return (PyObject *)self;
}

static void reader_free(Reader *self)
{
    if (self->generation == generation) saccade_close(self->c);
    Py_XDECREF(self->names);
    Py_TYPE(self)->tp_free(self);
}

static PyThreadState *enter(Reader *self)
{
    PyThreadState *thread = PyEval_SaveThread();
    pthread_mutex_lock(&self->lock);
    return thread;
}

static void leave(Reader *self, PyThreadState *thread)
{
    pthread_mutex_unlock(&self->lock);
    PyEval_RestoreThread(thread);
}

static bool is_usable(const Reader *self)
{
    if (!self->closed && self->generation == generation) return true;
    PyErr_SetString(PyExc_ValueError, self->closed ? "the reader is closed"
                                                   : "a forked process needs its own reader");
    return false;
}

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* As saccade_read, except that -EINTR means that a Python exception is set. */
static int wait_for_frame(Reader *self, const SaccadeFrame **frame, double left_s)
{
    for (const double deadline = now_s() + left_s; is_usable(self); left_s = deadline - now_s()) {
        const double wait_s = left_s > tick_s ? tick_s : left_s > 0 ? left_s : 0;
        PyThreadState *thread = enter(self);
        const int result =
            self->c ? saccade_read(self->c, frame, (int)ceil(1000 * wait_s)) : -EINTR;
        leave(self, thread);
        if (result != -EINTR && (result != -ETIMEDOUT || !(left_s > tick_s))) return result;
        if (PyErr_CheckSignals() < 0) break;
    }
    return -EINTR;
}

static PyObject *frame_or_failure(const Reader *self, const SaccadeFrame *frame, int result)
{
    if (result == 0) return frame_new(frame, self->names);
    return result == -EINTR ? NULL : raise_failure(result);
}

static PyObject *reader_read(Reader *self, PyObject *arguments, PyObject *keywords)
{
    static char *names[] = {"timeout", NULL};
    PyObject *timeout = Py_None;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|O:read", names, &timeout)) return NULL;
    const double timeout_s = timeout == Py_None ? INFINITY : PyFloat_AsDouble(timeout);
    if (timeout_s == -1 && PyErr_Occurred()) return NULL;
    const SaccadeFrame *frame = NULL;
    const int result = wait_for_frame(self, &frame, timeout_s);
    return frame_or_failure(self, frame, result);
}

static PyObject *reader_next(Reader *self)
{
    const SaccadeFrame *frame = NULL;
    int result = wait_for_frame(self, &frame, patience_s);
    while (result != -EINTR && saccade_may_retry(result)) {
        PyObject *none = PyObject_CallMethod(support, "warn", "y", saccade_error());
        if (!none) return NULL;
        Py_DECREF(none);
        result = wait_for_frame(self, &frame, INFINITY);
    }
    return result == -ENODATA ? NULL : frame_or_failure(self, frame, result);
}

static PyObject *reader_fileno(Reader *self, PyObject *unused)
{
    if (!is_usable(self)) return NULL;
    PyThreadState *thread = enter(self);
    const int result = self->c ? saccade_descriptor(self->c) : 0;
    leave(self, thread);
    if (!is_usable(self)) return NULL;
    return result < 0 ? raise_failure(result) : PyLong_FromLong(result);
}

static PyObject *reader_close(Reader *self, PyObject *unused)
{
    self->closed = true;
    if (self->generation != generation) Py_RETURN_NONE;
    PyThreadState *thread = enter(self);
    saccade_close(self->c);
    self->c = NULL;
    leave(self, thread);
    Py_RETURN_NONE;
}

static PyObject *reader_enter(PyObject *self, PyObject *unused) { return Py_NewRef(self); }

static PyMethodDef methods[] = {
    {"read", (PyCFunction)(void (*)(void))reader_read, METH_VARARGS | METH_KEYWORDS,
     "read($self, /, timeout=None)\n--\n\nThe next frame, waiting for up to `timeout` seconds."},
    {"fileno", (PyCFunction)reader_fileno, METH_NOARGS,
     "For select or asyncio. When it is readable, call read(0)."},
    {"close", (PyCFunction)reader_close, METH_NOARGS, "Frames stay valid."},
    {"__enter__", reader_enter, METH_NOARGS},
    {"__exit__", (PyCFunction)reader_close, METH_VARARGS},
    {0},
};

PyTypeObject reader_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "saccade.Reader",
    .tp_doc =
        "Reader(address, *, newest=False)\n--\n\n"
        "Reads \"PIPELINE/TOPIC\", or \"PIPELINE/TOPIC,TOPIC\" for several topics of a frame.",
    .tp_basicsize = sizeof(Reader),
    .tp_new = reader_new,
    .tp_dealloc = (destructor)reader_free,
    .tp_iter = PyObject_SelfIter,
    .tp_iternext = (iternextfunc)reader_next,
    .tp_methods = methods,
};
