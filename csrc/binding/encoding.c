/* Image files and textures. */
#include "binding.h"

#include "../encode.h"
#include "../rgbe.h"
#include "../texture.h"

static const vec3 *image(PyObject *pixels, int32_t *width, int32_t *height) {
    *height = extent(pixels, 0);
    *width = extent(pixels, 1);
    const vec3 *in = ARRAY(pixels, FLOAT32, READ, *height, *width, 3);
    check_indices("the image's side", (int32_t[]){*width, *height}, 2, 1, MAX_SIDE / 2 + 1);
    return in;
}

static PyObject *encode_rgbe(PyObject *self, PyObject *args) {
    PyObject *pixels;
    float gain;
    int32_t width, height;
    if (!PyArg_ParseTuple(args, "Of", &pixels, &gain))
        return NULL;
    const vec3 *in = image(pixels, &width, &height);
    if (PyErr_Occurred())
        return NULL;
    lm_file file = {0};
    lm_status status;
    WITHOUT_GIL(status = lm_encode_rgbe(in, width, height, gain, &file));
    PyObject *bytes =
        failed(status) ? NULL : PyBytes_FromStringAndSize((char *)file.data, (Py_ssize_t)file.size);
    free(file.data);
    return bytes;
}

static PyObject *quantise(PyObject *self, PyObject *args) {
    PyObject *pixels;
    lm_coding coding;
    int srgb;
    int32_t width, height;
    if (!PyArg_ParseTuple(args, "Ofpff", &pixels, &coding.gain, &srgb, &coding.top, &coding.power))
        return NULL;
    coding.srgb = srgb;
    const vec3 *in = image(pixels, &width, &height);
    PyObject *bytes =
        PyErr_Occurred() ? NULL : NEW_ARRAY(UINT8, height, width, coding.power > 0 ? 4 : 3);
    if (bytes)
        WITHOUT_GIL(lm_quantise(in, width, height, coding, DATA(bytes)));
    return bytes;
}

static PyObject *decode_rgbe(PyObject *self, PyObject *args) {
    const char *data;
    Py_ssize_t size;
    int width, height;
    if (!PyArg_ParseTuple(args, "y#ii", &data, &size, &width, &height))
        return NULL;
    check_indices("the image's side", (int32_t[]){width, height}, 2, 1, MAX_SIDE);
    PyObject *pixels = PyErr_Occurred() ? NULL : NEW_ARRAY(FLOAT32, height, width, 3);
    bool whole = true;
    if (pixels)
        WITHOUT_GIL(whole =
                        lm_rgbe_decode((const uint8_t *)data, size, width, height, DATA(pixels)));
    if (!whole)
        PyErr_SetString(PyExc_ValueError, "its pixels are cut off or damaged");
    return handle_or_null(pixels);
}

static PyObject *shrink(PyObject *self, PyObject *args) {
    PyObject *pixels;
    int width, height;
    if (!PyArg_ParseTuple(args, "Oii", &pixels, &width, &height))
        return NULL;
    lm_texture from = {.width = extent(pixels, 1), .height = extent(pixels, 0)};
    from.pixels = ARRAY(pixels, UINT8, READ, from.height, from.width, 4);
    check_between("width", width, 1, from.width + 1);
    check_between("height", height, 1, from.height + 1);
    PyObject *smaller = PyErr_Occurred() ? NULL : NEW_ARRAY(UINT8, height, width, 4);
    if (smaller)
        WITHOUT_GIL(lm_texture_shrink(&from, width, height, DATA(smaller)));
    return smaller;
}

PyMethodDef encoding_methods[] = {{"encode_rgbe", encode_rgbe, METH_VARARGS, NULL},
                                  {"quantise", quantise, METH_VARARGS, NULL},
                                  {"decode_rgbe", decode_rgbe, METH_VARARGS, NULL},
                                  {"shrink", shrink, METH_VARARGS, NULL},
                                  {NULL, NULL, 0, NULL}};
