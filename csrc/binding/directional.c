/* Tangent frames and directional maps. */
#include "binding.h"

#include "../directional.h"

static PyObject *mesh_frames(PyObject *self, PyObject *args) {
    PyObject *positions, *normals, *uvs, *tangents, *firsts, *triangles;
    if (!PyArg_ParseTuple(args, "OOOOOO", &positions, &normals, &uvs, &tangents, &firsts,
                          &triangles))
        return nullptr;
    int32_t vertices = extent(positions, 0), count = extent(triangles, 0);
    lm_tangent_mesh mesh = {vertices,
                            count,
                            ARRAY(positions, FLOAT32, FINITE, vertices, 3),
                            ARRAY(normals, FLOAT32, FINITE, vertices, 3),
                            ARRAY(uvs, FLOAT32, FINITE, vertices, 2),
                            ARRAY(tangents, FLOAT32, FINITE | OR_NONE, vertices, 4),
                            ARRAY(firsts, INT32, READ, vertices),
                            ARRAY(triangles, INT32, READ, count, 3)};
    check_indices("firsts", mesh.firsts, vertices, 0, vertices);
    check_indices("triangles", mesh.corners, 3 * (size_t)count, 0, vertices);
    PyObject *frames = PyErr_Occurred() ? nullptr : NEW_ARRAY(FLOAT32, count, 3, 2, 3);
    if (frames) {
        lm_status status;
        WITHOUT_GIL(status = lm_mesh_frames(&mesh, DATA(frames)));
        failed(status);
    }
    return handle_or_null(frames);
}

static PyObject *texel_frames(PyObject *self, PyObject *args) {
    PyObject *texels, *corners, *frames;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OOOii", &texels, &corners, &frames, &begin, &end))
        return nullptr;
    const lm_texels *tx = handle_data(texels, "texels");
    if (!tx)
        return nullptr;
    const lm_frame *in = ARRAY(corners, FLOAT32, READ, tx->scene->triangle_count, 3, 2, 3);
    lm_frame *out = ARRAY(frames, FLOAT32, WRITTEN, tx->count, 2, 3);
    check_range(begin, end, tx->count);
    if (PyErr_Occurred())
        return nullptr;
    WITHOUT_GIL(lm_texel_frames(tx, in, begin, end, out));
    Py_RETURN_NONE;
}

static PyObject *bump_weights(PyObject *self, PyObject *args) {
    PyObject *texels, *uvs, *numbers, *maps, *scales, *weights;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OOOO!OOii", &texels, &uvs, &numbers, &PyTuple_Type, &maps, &scales,
                          &weights, &begin, &end))
        return nullptr;
    const lm_texels *tx = handle_data(texels, "texels");
    if (!tx)
        return nullptr;
    int32_t triangles = tx->scene->triangle_count, count = (int32_t)PyTuple_Size(maps);
    lm_texture *list = lm_alloc(count, sizeof *list);
    if (!list)
        return PyErr_NoMemory();
    for (int32_t i = 0; i < count && !PyErr_Occurred(); i++)
        read_texture(PyTuple_GetItem(maps, i), &list[i]);
    lm_bumps bumps = {ARRAY(uvs, FLOAT32, READ, triangles, 3, 2),
                      ARRAY(numbers, INT32, READ, triangles), list,
                      ARRAY(scales, FLOAT32, FINITE, count)};
    vec3 *out = ARRAY(weights, FLOAT32, WRITTEN, tx->count, 3);
    check_range(begin, end, tx->count);
    check_indices("numbers", bumps.numbers, triangles, -1, count);
    if (!PyErr_Occurred())
        WITHOUT_GIL(lm_bump_weights(tx, &bumps, begin, end, out));
    free(list);
    return PyErr_Occurred() ? nullptr : Py_NewRef(Py_None);
}

static PyObject *slopes(PyObject *self, PyObject *args) {
    PyObject *texels, *shadowed, *gathered, *term, *total, *shown, *slopes;
    lm_leaning light;
    int channel, begin, end;
    if (!PyArg_ParseTuple(args, "O(OO)iOfOOOii", &texels, &shadowed, &gathered, &channel, &term,
                          &light.gain, &total, &shown, &slopes, &begin, &end))
        return nullptr;
    const lm_texels *tx = handle_data(texels, "texels");
    if (!tx)
        return nullptr;
    light.pages = extent(total, 0);
    light.shadowed = ARRAY(shadowed, FLOAT32, READ, tx->count, 4);
    light.gathered = ARRAY(gathered, FLOAT32, READ, tx->count, 4);
    light.shadowed_light = ARRAY(term, FLOAT32, READ, tx->count, 4);
    light.total = ARRAY(total, FLOAT32, READ, light.pages, tx->size, tx->size, 3);
    light.shown = ARRAY(shown, INT32, OR_NONE, tx->count);
    vec3 *out = ARRAY(slopes, FLOAT32, WRITTEN, tx->count, 3);
    check_between("channel", channel, 0, 3);
    check_range(begin, end, tx->count);
    if (light.shown && !PyErr_Occurred())
        check_indices("shown", light.shown + begin, end - begin, 0, tx->count);
    if (PyErr_Occurred())
        return nullptr;
    light.shadowed_light += channel;
    light.total += channel;
    WITHOUT_GIL(lm_slopes(tx, &light, begin, end, out));
    Py_RETURN_NONE;
}

static PyObject *directional_shares(PyObject *self, PyObject *args) {
    PyObject *red, *green, *blue, *sources, *frames, *shares;
    int begin, end;
    if (!PyArg_ParseTuple(args, "(OOO)OOOii", &red, &green, &blue, &sources, &frames, &shares,
                          &begin, &end))
        return nullptr;
    int32_t count = extent(sources, 0), texels = extent(frames, 0);
    const vec3 *images[3] = {ARRAY(red, FLOAT32, READ, count, 3),
                             ARRAY(green, FLOAT32, READ, count, 3),
                             ARRAY(blue, FLOAT32, READ, count, 3)};
    const int32_t *from = ARRAY(sources, INT32, READ, count);
    const lm_frame *in = ARRAY(frames, FLOAT32, READ, texels, 2, 3);
    vec3 *out = ARRAY(shares, FLOAT32, WRITTEN, 3, count, 3);
    check_range(begin, end, count);
    if (!PyErr_Occurred())
        check_indices("sources", from + begin, end - begin, -1, texels);
    if (PyErr_Occurred())
        return nullptr;
    WITHOUT_GIL(lm_directional_shares(images, from, in, count, begin, end, out));
    Py_RETURN_NONE;
}

PyMethodDef directional_methods[] = {
    {"mesh_frames", mesh_frames, METH_VARARGS, nullptr},
    {"texel_frames", texel_frames, METH_VARARGS, nullptr},
    {"bump_weights", bump_weights, METH_VARARGS, nullptr},
    {"slopes", slopes, METH_VARARGS, nullptr},
    {"directional_shares", directional_shares, METH_VARARGS, nullptr},
    {}};
