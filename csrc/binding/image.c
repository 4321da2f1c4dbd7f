/* Atlases and pictures. */
#include "binding.h"

#include "../compose.h"
#include "../curve.h"
#include "../layers.h"
#include "../preview.h"
#include "../seams.h"

static PyObject *compose(PyObject *self, PyObject *args) {
    PyObject *seams, *values;
    int channels;
    if (!PyArg_ParseTuple(args, "OOi", &seams, &values, &channels))
        return nullptr;
    const lm_seams *s = handle_data(seams, "seams");
    if (!s)
        return nullptr;
    const lm_texels *tx = s->texels;
    int32_t stride = extent(values, 1);
    const float *in = ARRAY(values, FLOAT32, READ, tx->count, stride);
    check_between("channels", channels, 1, mini(stride, 4) + 1);
    PyObject *image = PyErr_Occurred()
                          ? nullptr
                          : NEW_ARRAY(FLOAT32, tx->page_count, tx->size, tx->size, channels);
    if (image) {
        WITHOUT_GIL(lm_compose_image(tx, in, stride, channels, DATA(image)));
        WITHOUT_GIL(lm_seams_stitch(s, channels, DATA(image)));
    }
    return image;
}

static PyObject *sides(PyObject *self, PyObject *args) {
    PyObject *texels, *light;
    int pages;
    if (!PyArg_ParseTuple(args, "OOi", &texels, &light, &pages))
        return nullptr;
    const lm_texels *tx = handle_data(texels, "texels");
    if (!tx)
        return nullptr;
    const lm_term *in = ARRAY(light, FLOAT32, READ, tx->count, 4);
    check_between("pages", pages, 1, tx->page_count + 1);
    PyObject *shown = PyErr_Occurred() ? nullptr : NEW_ARRAY(INT32, tx->count);
    if (shown)
        WITHOUT_GIL(lm_compose_sides(tx, in, pages, DATA(shown)));
    return shown;
}

static PyObject *mix(PyObject *self, PyObject *args) {
    PyObject *total, *layers, *colors, *mixed;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OOOOii", &total, &layers, &colors, &mixed, &begin, &end))
        return nullptr;
    int32_t count = extent(total, 0), layer_count = extent(colors, 0);
    const lm_term *whole = ARRAY(total, FLOAT32, READ, count, 4);
    const lm_term *parts = ARRAY(layers, FLOAT32, READ, count, layer_count, 4);
    const vec3 *tints = ARRAY(colors, FLOAT32, FINITE, layer_count, 3);
    lm_term *out = ARRAY(mixed, FLOAT32, WRITTEN, count, 4);
    check_range(begin, end, count);
    if (PyErr_Occurred())
        return nullptr;
    WITHOUT_GIL(lm_layers_mix(whole, parts, tints, layer_count, begin, end, out));
    Py_RETURN_NONE;
}

static PyObject *curve_levels(PyObject *self, PyObject *unused) {
    PyObject *levels = NEW_ARRAY(FLOAT32, LM_CURVE_SIZE);
    for (int i = 0; levels && i < LM_CURVE_SIZE; i++)
        ((float *)DATA(levels))[i] = lm_curve_level(i);
    return levels;
}

static PyObject *curve(PyObject *self, PyObject *args) {
    PyObject *table, *pixels, *factors;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OOOii", &table, &pixels, &factors, &begin, &end))
        return nullptr;
    int32_t count = extent(pixels, 0);
    const float *entries = ARRAY(table, FLOAT32, READ, LM_CURVE_SIZE);
    const vec3 *in = ARRAY(pixels, FLOAT32, READ, count, 3);
    float *out = ARRAY(factors, FLOAT32, WRITTEN, count);
    check_range(begin, end, count);
    if (PyErr_Occurred())
        return nullptr;
    WITHOUT_GIL(lm_curve(entries, in, begin, end, out));
    Py_RETURN_NONE;
}

static PyObject *preview(PyObject *self, PyObject *args) {
    PyObject *scene, *texels, *lightmap, *glows, *sky, *directions, *radiance;
    lm_view view = {};
    vec3 eye;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OOOO(fff)O(fff)OOii", &scene, &texels, &lightmap, &glows,
                          &view.ambient.x, &view.ambient.y, &view.ambient.z, &sky, &eye.x, &eye.y,
                          &eye.z, &directions, &radiance, &begin, &end))
        return nullptr;
    const lm_scene *s = handle_data(scene, "scene");
    view.texels = texels == Py_None ? nullptr : handle_data(texels, "texels");
    if (view.texels) {
        check_same(view.texels->scene, s);
        view.pages = extent(lightmap, 0);
        view.lightmap =
            ARRAY(lightmap, FLOAT32, READ, view.pages, view.texels->size, view.texels->size, 3);
    }
    view.glows = ARRAY(glows, FLOAT32, OR_NONE, s ? s->triangle_count : 0, 3);
    view.sky_height = extent(sky, 0);
    view.sky_width = extent(sky, 1);
    view.sky = ARRAY(sky, FLOAT32, READ, view.sky_height, view.sky_width, 3);
    check_indices("the sky's side", (int32_t[]){view.sky_width, view.sky_height}, 2, 1, MAX_SIDE);
    int32_t count = extent(directions, 0);
    const vec3 *along = ARRAY(directions, FLOAT32, READ, count, 3);
    vec3 *out = ARRAY(radiance, FLOAT32, WRITTEN, count, 3);
    check_finite("eye", (float[]){length(eye)}, 1, -MAX_VALUE);
    check_range(begin, end, count);
    if (!PyErr_Occurred())
        check_finite("directions", (const float *)(along + begin), 3 * (size_t)(end - begin), -2);
    if (PyErr_Occurred())
        return nullptr;
    WITHOUT_GIL(lm_preview(s, &view, eye, along, begin, end, out));
    Py_RETURN_NONE;
}

PyMethodDef image_methods[] = {{"compose", compose, METH_VARARGS, nullptr},
                               {"sides", sides, METH_VARARGS, nullptr},
                               {"mix", mix, METH_VARARGS, nullptr},
                               {"curve_levels", curve_levels, METH_NOARGS, nullptr},
                               {"curve", curve, METH_VARARGS, nullptr},
                               {"preview", preview, METH_VARARGS, nullptr},
                               {}};
