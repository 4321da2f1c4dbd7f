/* The light that gather rays read. */
#include "light.h"

#include "../hotspots.h"

static void release_exitance(void *data) {
    lm_exitance_release(data);
}

static PyObject *exitance(PyObject *self, PyObject *args) {
    PyObject *texels;
    int layers;
    if (!PyArg_ParseTuple(args, "Oi", &texels, &layers))
        return nullptr;
    const lm_texels *tx = handle_data(texels, "texels");
    check_between("layers", layers, 0, LM_MOST_LAYERS + 1);
    lm_exitance *made;
    PyObject *handle =
        new_handle("exitance", sizeof *made, release_exitance, texels, (void **)&made);
    if (handle) {
        lm_status status;
        WITHOUT_GIL(status = lm_exitance_build(tx, layers, made));
        failed(status);
    }
    return handle_or_null(handle);
}

static PyObject *set_exitance(PyObject *self, PyObject *args) {
    PyObject *exitance, *first, *second;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OOOii", &exitance, &first, &second, &begin, &end))
        return nullptr;
    lm_exitance *e = handle_data(exitance, "exitance");
    if (!e)
        return nullptr;
    const lm_term *a = ARRAY(first, FLOAT32, READ, e->texels->count, 4);
    const lm_term *b = ARRAY(second, FLOAT32, OR_NONE, e->texels->count, 4);
    check_blocks(begin, end, e->texels->count);
    if (PyErr_Occurred())
        return nullptr;
    WITHOUT_GIL(lm_exitance_set(e, a, b, begin, end));
    Py_RETURN_NONE;
}

static PyObject *set_exitance_layers(PyObject *self, PyObject *args) {
    PyObject *exitance, *direct, *coarse, *cells, *shares;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OOOOOii", &exitance, &direct, &coarse, &cells, &shares, &begin,
                          &end))
        return nullptr;
    lm_exitance *e = handle_data(exitance, "exitance");
    if (!e)
        return nullptr;
    int32_t count = e->texels->count, cell_count = extent(shares, 0);
    const lm_term *a = layered(direct, READ, count, e->layer_count, 4);
    const lm_term *b = ARRAY(coarse, FLOAT32, OR_NONE, count, 4);
    const int32_t *cell_of = b ? ARRAY(cells, INT32, READ, count) : nullptr;
    const vec3 *split = b ? layered(shares, READ, cell_count, e->layer_count, 3) : nullptr;
    check_blocks(begin, end, count);
    if (b && !PyErr_Occurred() && begin < end)
        check_indices("cells", cell_of + (size_t)begin * LM_LANES,
                      mini(end * LM_LANES, count) - begin * LM_LANES, 0, cell_count);
    if (PyErr_Occurred())
        return nullptr;
    WITHOUT_GIL(lm_exitance_set_layers(e, a, b, cell_of, split, begin, end));
    Py_RETURN_NONE;
}

static PyObject *exitance_levels(PyObject *self, PyObject *args) {
    PyObject *exitance;
    int step;
    if (!PyArg_ParseTuple(args, "Oi", &exitance, &step))
        return nullptr;
    const lm_exitance *e = handle_data(exitance, "exitance");
    check_between("step", step, 1, MAX_PIXELS);
    if (!e || PyErr_Occurred())
        return nullptr;
    PyObject *levels = NEW_ARRAY(FLOAT32, (e->texels->count + step - 1) / step, 1 + e->layer_count);
    if (levels)
        WITHOUT_GIL(lm_hotspots_survey(e, step, DATA(levels)));
    return levels;
}

static PyObject *hotspots(PyObject *self, PyObject *args) {
    PyObject *exitance, *ceilings;
    if (!PyArg_ParseTuple(args, "OO", &exitance, &ceilings))
        return nullptr;
    lm_exitance *e = handle_data(exitance, "exitance");
    if (!e)
        return nullptr;
    const float *levels = ARRAY(ceilings, FLOAT32, READ, 1 + e->layer_count);
    lm_lights *made;
    PyObject *handle = new_handle("lights", sizeof *made, release_lights, exitance, (void **)&made);
    if (handle) {
        lm_status status;
        WITHOUT_GIL(status = lm_hotspots_take(e, levels, made));
        failed(status);
    }
    return handle_or_null(handle);
}

PyMethodDef exitance_methods[] = {
    {"exitance_levels", exitance_levels, METH_VARARGS, nullptr},
    {"hotspots", hotspots, METH_VARARGS, nullptr},
    {"exitance", exitance, METH_VARARGS, nullptr},
    {"set_exitance", set_exitance, METH_VARARGS, nullptr},
    {"set_exitance_layers", set_exitance_layers, METH_VARARGS, nullptr},
    {}};
