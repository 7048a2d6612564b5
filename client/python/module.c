#define IMPORTS_NUMPY
#include "binding.h"

#include <pthread.h>

PyObject *support;
unsigned generation;

PyObject *raise_failure(int result)
{
    return PyObject_CallMethod(support, "fail", "iy", -result, saccade_error());
}

PyObject *layout_new(const SaccadeLayout *layout)
{
#define BYTES(array) (const char *)(array), (Py_ssize_t)sizeof(array)
    const SaccadeCamera *camera = &layout->camera;
    PyObject *made =
        PyObject_CallMethod(support, "camera", "IIII(dddd)y#y#y#d", camera->width, camera->height,
                            camera->lens, camera->rectified, camera->fx, camera->fy, camera->cx,
                            camera->cy, BYTES(camera->distortion), BYTES(camera->rotation),
                            BYTES(camera->translation), camera->baseline);
    return made ? PyObject_CallMethod(support, "layout", "IIdN", layout->format, layout->capacity,
                                      layout->depth_unit, made)
                : NULL;
}

static PyObject *list_pipelines(PyObject *module, PyObject *unused)
{
    enum { MAX_PIPELINES = 256 };
    SaccadeName names[MAX_PIPELINES];
    const int count = saccade_list_pipelines(names, MAX_PIPELINES);
    PyObject *list = count < 0 ? raise_failure(count) : PyList_New(count);
    for (int i = 0; list && i < count; i++) {
        PyObject *name = PyUnicode_FromString(names[i].text);
        if (!name || PyList_SetItem(list, i, name) < 0) Py_CLEAR(list);
    }
    return list;
}

static PyObject *list_topics(PyObject *module, PyObject *arguments, PyObject *keywords)
{
    static char *names[] = {"pipeline", "timeout", NULL};
    const char *pipeline = NULL;
    double timeout_s = 2;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "s|d:topics", names, &pipeline,
                                     &timeout_s))
        return NULL;
    SaccadeTopic topics[SACCADE_MAX_TOPICS];
    PyThreadState *thread = PyEval_SaveThread();
    const int count = saccade_list_topics(pipeline, topics, SACCADE_MAX_TOPICS,
                                          (int)fmin(fmax(1000 * timeout_s, 0), INT_MAX));
    PyEval_RestoreThread(thread);
    PyObject *layouts = count < 0 ? raise_failure(count) : PyDict_New();
    for (int i = 0; layouts && i < count; i++) {
        PyObject *layout = layout_new(&topics[i].layout);
        if (!layout || PyDict_SetItemString(layouts, topics[i].name, layout) < 0) Py_CLEAR(layouts);
        Py_XDECREF(layout);
    }
    return layouts;
}

static void count_fork(void) { generation++; }

static PyMethodDef functions[] = {
    {"pipelines", list_pipelines, METH_NOARGS},
    {"topics", (PyCFunction)(void (*)(void))list_topics, METH_VARARGS | METH_KEYWORDS},
    {0},
};

PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "saccade._native", .m_size = -1,
                                     .m_methods = functions};
    import_array();
    if (pthread_atfork(NULL, NULL, count_fork) != 0) return PyErr_NoMemory();
    support = PyImport_ImportModule("saccade._support");
    PyObject *module = support && records_init() ? PyModule_Create(&definition) : NULL;
    if (module &&
        (PyModule_AddType(module, &reader_type) < 0 || PyModule_AddType(module, &frame_type) < 0 ||
         PyModule_AddType(module, &message_type) < 0))
        Py_CLEAR(module);
    return module;
}
