/* Image files and textures. */
#include "binding.h"

#include "../encode.h"
#include "../paint.h"
#include "../rgbe.h"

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
        return nullptr;
    const vec3 *in = image(pixels, &width, &height);
    if (PyErr_Occurred())
        return nullptr;
    lm_file file = {};
    lm_status status;
    WITHOUT_GIL(status = lm_encode_rgbe(in, width, height, gain, &file));
    PyObject *bytes = failed(status)
                          ? nullptr
                          : PyBytes_FromStringAndSize((char *)file.data, (Py_ssize_t)file.size);
    free(file.data);
    return bytes;
}

static PyObject *quantise(PyObject *self, PyObject *args) {
    PyObject *pixels;
    lm_coding coding;
    int srgb;
    int32_t width, height;
    if (!PyArg_ParseTuple(args, "Ofpff", &pixels, &coding.gain, &srgb, &coding.top, &coding.power))
        return nullptr;
    coding.srgb = srgb;
    const vec3 *in = image(pixels, &width, &height);
    PyObject *bytes =
        PyErr_Occurred() ? nullptr : NEW_ARRAY(UINT8, height, width, coding.power > 0 ? 4 : 3);
    if (bytes)
        WITHOUT_GIL(lm_quantise(in, width, height, coding, DATA(bytes)));
    return bytes;
}

static PyObject *decode_rgbe(PyObject *self, PyObject *args) {
    const char *data;
    Py_ssize_t size;
    int width, height;
    if (!PyArg_ParseTuple(args, "y#ii", &data, &size, &width, &height))
        return nullptr;
    check_indices("the image's side", (int32_t[]){width, height}, 2, 1, MAX_SIDE);
    PyObject *pixels = PyErr_Occurred() ? nullptr : NEW_ARRAY(FLOAT32, height, width, 3);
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
        return nullptr;
    lm_texture from = {.width = extent(pixels, 1), .height = extent(pixels, 0)};
    from.pixels = ARRAY(pixels, UINT8, READ, from.height, from.width, 4);
    check_between("width", width, 1, from.width + 1);
    check_between("height", height, 1, from.height + 1);
    PyObject *smaller = PyErr_Occurred() ? nullptr : NEW_ARRAY(UINT8, height, width, 4);
    if (smaller)
        WITHOUT_GIL(lm_texture_shrink(&from, width, height, DATA(smaller)));
    return smaller;
}

static void release_painting(void *data) {
    free(((lm_painting *)data)->textures);
}

static PyObject *painting(PyObject *self, PyObject *args) {
    PyObject *places, *tints, *glows, *uvs, *coats, *textures, *sharp, *light, *pixels, *counts;
    int dithered;
    if (!PyArg_ParseTuple(args, "OOOOOO!OOpOO", &places, &tints, &glows, &uvs, &coats,
                          &PyTuple_Type, &textures, &sharp, &light, &dithered, &pixels, &counts))
        return nullptr;
    lm_painting *p;
    PyObject *handle = new_handle("painting", sizeof *p, release_painting, args, (void **)&p);
    if (!handle)
        return nullptr;
    Py_ssize_t texture_count = PyTuple_Size(textures);
    p->textures = lm_alloc(texture_count, sizeof *p->textures);
    if (!p->textures)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; p->textures && i < texture_count && !PyErr_Occurred(); i++)
        read_texture(PyTuple_GetItem(textures, i), &p->textures[i]);
    int32_t count = p->triangle_count = extent(places, 0);
    p->dithered = dithered;
    p->light_side = extent(light, 0);
    p->side = extent(pixels, 0);
    p->channels = extent(pixels, 2);
    p->places = ARRAY(places, FLOAT32, FINITE, count, 3, 2);
    p->tints = ARRAY(tints, FLOAT32, FINITE, count, 3, 4);
    p->glows = ARRAY(glows, FLOAT32, FINITE, count, 3);
    p->uvs = ARRAY(uvs, FLOAT32, FINITE, count, LM_COATS, 3, 2);
    p->coats = ARRAY(coats, INT32, READ, count, LM_COATS);
    p->sharp = ARRAY(sharp, UINT8, READ, texture_count);
    p->light = ARRAY(light, FLOAT32, READ, p->light_side, p->light_side, 3);
    p->pixels = ARRAY(pixels, UINT8, WRITTEN, p->side, p->side, p->channels);
    p->counts = ARRAY(counts, INT32, WRITTEN, p->side, 2);
    check_indices("coats", p->coats, (size_t)count * LM_COATS, -1, texture_count);
    check_indices("a side", (int32_t[]){p->side, p->light_side}, 2, 1, MAX_SIDE);
    check_between("channels", p->channels, 3, 5);
    return handle_or_null(handle);
}

static PyObject *paint(PyObject *self, PyObject *args) {
    PyObject *handle;
    int32_t begin, end;
    if (!PyArg_ParseTuple(args, "Oii", &handle, &begin, &end))
        return nullptr;
    const lm_painting *p = handle_data(handle, "painting");
    if (p)
        check_range(begin, end, p->side);
    if (PyErr_Occurred())
        return nullptr;
    lm_status status;
    WITHOUT_GIL(status = lm_paint(p, begin, end));
    return failed(status) ? nullptr : Py_NewRef(Py_None);
}

PyMethodDef encoding_methods[] = {{"painting", painting, METH_VARARGS, nullptr},
                                  {"paint", paint, METH_VARARGS, nullptr},
                                  {"encode_rgbe", encode_rgbe, METH_VARARGS, nullptr},
                                  {"quantise", quantise, METH_VARARGS, nullptr},
                                  {"decode_rgbe", decode_rgbe, METH_VARARGS, nullptr},
                                  {"shrink", shrink, METH_VARARGS, nullptr},
                                  {}};
