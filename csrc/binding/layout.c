/* Charts and their packing. */
#include "binding.h"

#include "../charts.h"
#include "../pack.h"
#include "../weld.h"

static PyObject *charts(PyObject *self, PyObject *args) {
    PyObject *positions, *normals, *triangles, *zones, *texels, *frames = Py_None;
    lm_chart_mesh mesh;
    if (!PyArg_ParseTuple(args, "OOOOOf|O", &positions, &normals, &triangles, &zones, &texels,
                          &mesh.max_extent, &frames))
        return nullptr;
    int32_t vertices = mesh.vertex_count = extent(positions, 0);
    int32_t count = mesh.triangle_count = extent(triangles, 0);
    mesh.positions = ARRAY(positions, FLOAT32, FINITE, vertices, 3);
    mesh.normals = ARRAY(normals, FLOAT32, FINITE, vertices, 3);
    mesh.corners = ARRAY(triangles, INT32, READ, count, 3);
    mesh.zones = ARRAY(zones, INT32, READ, count);
    mesh.frames = ARRAY(frames, FLOAT32, OR_NONE, count, 3, 2, 3);
    mesh.texels = ARRAY(texels, FLOAT32, READ, count);
    check_indices("triangles", mesh.corners, 3 * (size_t)count, 0, vertices);
    check_finite("texels", mesh.texels, count, 0);
    if (PyErr_Occurred())
        return nullptr;
    PyObject *ids = NEW_ARRAY(INT32, count), *places = NEW_ARRAY(FLOAT32, count, 3, 2);
    PyObject *result = nullptr;
    if (ids && places) {
        lm_status status;
        WITHOUT_GIL(status = lm_charts(&mesh, DATA(ids), DATA(places)));
        result = failed(status) ? nullptr : PyTuple_Pack(2, ids, places);
    }
    Py_XDECREF(ids);
    Py_XDECREF(places);
    return result;
}

static PyObject *pack(PyObject *self, PyObject *args) {
    PyObject *corners, *starts, *sizes;
    int width, paged;
    if (!PyArg_ParseTuple(args, "OOOip", &corners, &starts, &sizes, &width, &paged))
        return nullptr;
    int32_t triangles = extent(corners, 0), count = extent(sizes, 0), height = 0;
    lm_pack_charts list = {count, ARRAY(corners, FLOAT32, FINITE, triangles, 3, 2),
                           ARRAY(starts, INT32, READ, count + 1),
                           ARRAY(sizes, INT32, READ, count, 2)};
    check_between("width", width, 3, MAX_SIDE);
    check_indices("starts", list.starts, count + 1, 0, triangles + 1);
    check_indices("sizes", list.sizes, 2 * (size_t)count, 1, paged ? width - 1 : MAX_SIDE);
    for (size_t i = 0; i < (size_t)count && !PyErr_Occurred(); i++) {
        bool turns = list.starts[i] < list.starts[i + 1];
        check_between("a chart's width", mini(list.sizes[2 * i], list.sizes[2 * i + turns]), 1,
                      width - 1);
    }
    PyObject *placements = PyErr_Occurred() ? nullptr : NEW_ARRAY(INT32, count, 3),
             *result = nullptr;
    if (placements) {
        lm_status status;
        WITHOUT_GIL(status = lm_pack(&list, width, paged, DATA(placements), &height));
        result = failed(status) ? nullptr : Py_BuildValue("Oi", placements, height);
    }
    Py_XDECREF(placements);
    return result;
}

static PyObject *weld(PyObject *self, PyObject *keys) {
    int32_t count = extent(keys, 0), words = extent(keys, 1);
    const void *rows = ARRAY(keys, INT32, READ, count, words);
    PyObject *first = PyErr_Occurred() ? nullptr : NEW_ARRAY(INT32, count);
    if (first) {
        lm_status status;
        WITHOUT_GIL(status = lm_weld(rows, words, count, DATA(first)));
        failed(status);
    }
    return handle_or_null(first);
}

PyMethodDef layout_methods[] = {{"weld", weld, METH_O, nullptr},
                                {"charts", charts, METH_VARARGS, nullptr},
                                {"pack", pack, METH_VARARGS, nullptr},
                                {}};
