/* binding.h: the only code that touches Python. It checks every argument, so that kernels need
 * not, and runs them without the GIL. lmbake/_core.pyi documents the functions. */
#pragma once
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_1_22_API_VERSION
#define NPY_TARGET_VERSION NPY_1_22_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL lmbake_numpy_api
#ifndef LM_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include "../texture.h"

/* Bounds that keep every index within 32 bits and every product of coordinates finite. */
static constexpr int MAX_ROWS = 1 << 28;
static constexpr int MAX_PIXELS = 1 << 29;
static constexpr int MAX_SIDE = 1 << 15;
static constexpr float MAX_VALUE = 1e12f;

#define WITHOUT_GIL(call)                                                                          \
    do {                                                                                           \
        PyThreadState *thread = PyEval_SaveThread();                                               \
        call;                                                                                      \
        PyEval_RestoreThread(thread);                                                              \
    } while (0)

/* The checks below do nothing once an exception is set, so a function makes all of them and then
 * asks PyErr_Occurred() once. */

enum {
    READ = 0,
    WRITTEN = 1,
    FINITE = 2,  /* every float is within MAX_VALUE */
    OR_NONE = 4, /* None gives nullptr */
};

/* The data of a C-contiguous array of this type and shape. */
void *checked_array(PyObject *object, const char *name, int type, int flags, int ndim,
                    const npy_intp *shape);
#define ARRAY(object, type, flags, ...)                                                            \
    checked_array(object, #object, NPY_##type, flags,                                              \
                  (int)(sizeof((npy_intp[]){__VA_ARGS__}) / sizeof(npy_intp)),                     \
                  (npy_intp[]){__VA_ARGS__})

/* An array's extent along an axis; 0 for anything else, which ARRAY then refuses. */
int32_t extent(PyObject *object, int axis);

/* Requires low <= value < high. */
void check_between(const char *name, int64_t value, int64_t low, int64_t high);
void check_indices(const char *name, const int32_t *values, size_t count, int64_t low,
                   int64_t high);
void check_finite(const char *name, const float *values, size_t count, float low);
void check_range(int32_t begin, int32_t end, int32_t count);
void check_blocks(int32_t begin, int32_t end, int32_t count);
/* Requires the links of blocks [begin, end) to lead to one of `count` texels. */
void check_links(const uint32_t *links, int32_t count, int32_t begin, int32_t end);
void check_same(const void *first, const void *second);

/* From a tuple of the pixels and the two wrap modes. */
void read_texture(PyObject *item, lm_texture *texture);

/* Sets the exception for a status other than LM_OK, and tells whether it did. */
bool failed(lm_status status);

/* A new zeroed array. */
#define NEW_ARRAY(type, ...)                                                                       \
    PyArray_ZEROS((int)(sizeof((npy_intp[]){__VA_ARGS__}) / sizeof(npy_intp)),                     \
                  ((npy_intp[]){__VA_ARGS__}), NPY_##type, 0)
#define DATA(array) PyArray_DATA((PyArrayObject *)(array))

/* A capsule that owns `size` zeroed bytes, calls `release` on them in the end, and until then
 * keeps `borrowed` alive. Writes their address to `*data`. */
PyObject *new_handle(const char *kind, size_t size, void (*release)(void *), PyObject *borrowed,
                     void **data);
void *handle_data(PyObject *object, const char *kind);

void release_lights(void *data);

/* The handle, or nullptr with it dropped if an exception is set. */
PyObject *handle_or_null(PyObject *handle);

extern PyMethodDef scene_methods[], layout_methods[], texels_methods[], light_methods[],
    cache_methods[], exitance_methods[], image_methods[], encoding_methods[], probe_methods[],
    directional_methods[];
