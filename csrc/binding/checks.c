#include "binding.h"

#include "../links.h"

static void refuse_array(PyObject *object, const char *name, int type, int ndim,
                         const npy_intp *shape) {
    PyObject *dtype = (PyObject *)PyArray_DescrFromType(type);
    PyArrayObject *array = (PyArrayObject *)object;
    if (!PyArray_Check(object) || !PyArray_EquivTypenums(PyArray_TYPE(array), type)) {
        PyErr_Format(PyExc_TypeError, "%s must be a NumPy array of %S", name, dtype);
    } else {
        PyObject *wanted = PyArray_IntTupleFromIntp(ndim, shape);
        PyObject *found = PyArray_IntTupleFromIntp(PyArray_NDIM(array), PyArray_DIMS(array));
        if (wanted && found)
            PyErr_Format(PyExc_ValueError, "%s must be contiguous and of shape %S; it has shape %S",
                         name, wanted, found);
        Py_XDECREF(wanted);
        Py_XDECREF(found);
    }
    Py_XDECREF(dtype);
}

void *checked_array(PyObject *object, const char *name, int type, int flags, int ndim,
                    const npy_intp *shape) {
    if (PyErr_Occurred() || (flags & OR_NONE && object == Py_None))
        return nullptr;
    PyArrayObject *array = (PyArrayObject *)object;
    if (!PyArray_Check(object) || !PyArray_EquivTypenums(PyArray_TYPE(array), type) ||
        !PyArray_ISCARRAY_RO(array) || PyArray_NDIM(array) != ndim ||
        !PyArray_CompareLists(PyArray_DIMS(array), shape, ndim))
        refuse_array(object, name, type, ndim, shape);
    else if (flags & WRITTEN && !PyArray_ISWRITEABLE(array))
        PyErr_Format(PyExc_ValueError, "%s must be writeable", name);
    else if (flags & FINITE)
        check_finite(name, PyArray_DATA(array), PyArray_SIZE(array), -MAX_VALUE);
    return PyErr_Occurred() ? nullptr : PyArray_DATA(array);
}

int32_t extent(PyObject *object, int axis) {
    if (!PyArray_Check(object) || PyArray_NDIM((PyArrayObject *)object) <= axis)
        return 0;
    npy_intp size = PyArray_DIM((PyArrayObject *)object, axis);
    check_between("an array's length", size, 0, MAX_ROWS + 1);
    return size <= MAX_ROWS ? (int32_t)size : 0;
}

void check_between(const char *name, int64_t value, int64_t low, int64_t high) {
    if ((value < low || value >= high) && !PyErr_Occurred())
        PyErr_Format(PyExc_ValueError, "%s: %lld is outside %lld to %lld", name, (long long)value,
                     (long long)low, (long long)high - 1);
}

void check_indices(const char *name, const int32_t *values, size_t count, int64_t low,
                   int64_t high) {
    for (size_t i = PyErr_Occurred() ? count : 0; i < count; i++)
        if (values[i] < low || values[i] >= high) {
            check_between(name, values[i], low, high);
            return;
        }
}

void check_finite(const char *name, const float *values, size_t count, float low) {
    for (size_t i = PyErr_Occurred() ? count : 0; i < count; i++)
        if (!(values[i] >= low && values[i] <= MAX_VALUE)) {
            PyErr_Format(PyExc_ValueError, "%s holds NaN, or a number that is %s", name,
                         low < 0 ? "too large" : "negative or too large");
            return;
        }
}

void check_range(int32_t begin, int32_t end, int32_t count) {
    check_between("end", end, 0, (int64_t)count + 1);
    check_between("begin", begin, 0, (int64_t)end + 1);
}

void check_blocks(int32_t begin, int32_t end, int32_t count) {
    check_range(begin, end, (count + LM_LANES - 1) / LM_LANES);
}

void check_links(const uint32_t *links, int32_t count, int32_t begin, int32_t end) {
    check_blocks(begin, end, count);
    if (PyErr_Occurred())
        return;
    size_t first = 4 * (size_t)mini(begin * LM_LANES, count);
    lm_link highest;
    WITHOUT_GIL(
        highest = lm_links_highest(links + first, 4 * (size_t)mini(end * LM_LANES, count) - first));
    check_between("links", highest / 4, 0, maxi(count, 1));
}

void check_same(const void *first, const void *second) {
    if (first != second && !PyErr_Occurred())
        PyErr_SetString(PyExc_ValueError, "the handles are of different scenes");
}

bool failed(lm_status status) {
    if (status == LM_NO_MEMORY)
        PyErr_NoMemory();
    else if (status != LM_OK)
        PyErr_SetString(PyExc_RuntimeError, "Embree could not build the scene on this processor");
    return status != LM_OK;
}
