/* The Python module saccade._native, whose interface is described in saccade/_native.pyi.
 *
 * What runs for every frame is C, because after a wait the caches are cold, and each line of Python
 * then costs microseconds. An array refers to its Frame and a Frame to no other of ours, so a lease
 * ends the moment that the last of them goes, with no garbage collection. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL saccade_numpy
#ifndef IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>
#include <saccade/reader.h>

extern PyTypeObject reader_type, frame_type, message_type;

/* saccade._support, which holds all that is easier said in Python. */
extern PyObject *support;
/* Goes up in a forked child, which must not release what its parent holds. */
extern unsigned generation;

/* Raises the exception for a failure of the reader library. Always NULL. */
PyObject *raise_failure(int result);
PyObject *layout_new(const SaccadeLayout *layout);

/* Takes over the frame, even if it fails. `names` has an entry for each message. */
PyObject *frame_new(const SaccadeFrame *frame, PyObject *names);
PyObject *message_new(PyObject *frame, const SaccadeMessage *message);
/* NULL with no exception if the message is no image. */
PyObject *image_view(PyObject *frame, const SaccadeMessage *message);

typedef enum Record {
    RECORD_POINT,
    RECORD_KEYPOINT,
    RECORD_MATCHES,
    RECORD_MATCH,
    RECORD_STATUS,
    RECORD_STAGE,
    RECORD_COUNT,
} Record;

bool records_init(void);
/* A new reference to the NumPy type of a struct. */
PyArray_Descr *record_type(Record record);
