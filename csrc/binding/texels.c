/* Texels, their links and their seams. */
#include "binding.h"

#include "../compose.h"
#include "../links.h"
#include "../seams.h"

static void read_atlases(lm_atlas_mesh *mesh, PyObject *places, PyObject *pages) {
    mesh->places = ARRAY(places, FLOAT32, FINITE, mesh->triangle_count, 3, 2);
    mesh->pages = ARRAY(pages, INT32, READ, mesh->triangle_count);
    check_between("size", mesh->size, 1, MAX_SIDE);
    if (!PyErr_Occurred())
        check_between("page_count", mesh->page_count, 1, MAX_PIXELS / mesh->size / mesh->size + 1);
    check_indices("pages", mesh->pages, mesh->triangle_count, -1, mesh->page_count);
}

static PyObject *coverage(PyObject *self, PyObject *args) {
    PyObject *positions, *triangles, *places, *pages;
    lm_atlas_mesh mesh;
    if (!PyArg_ParseTuple(args, "OOOOii", &positions, &triangles, &places, &pages, &mesh.size,
                          &mesh.page_count))
        return nullptr;
    int32_t vertices = extent(positions, 0);
    mesh.triangle_count = extent(triangles, 0);
    mesh.positions = ARRAY(positions, FLOAT32, FINITE, vertices, 3);
    mesh.corners = ARRAY(triangles, INT32, READ, mesh.triangle_count, 3);
    check_indices("triangles", mesh.corners, 3 * (size_t)mesh.triangle_count, 0, vertices);
    read_atlases(&mesh, places, pages);
    if (PyErr_Occurred())
        return nullptr;
    lm_coverage c = {};
    lm_status status;
    WITHOUT_GIL(status = lm_coverage_build(&mesh, &c));
    lm_coverage_release(&c);
    return failed(status) ? nullptr
                          : Py_BuildValue("LLLL", (long long)c.centred, (long long)c.overlapped,
                                          (long long)c.fringe, (long long)c.contested);
}

static void release_texels(void *data) {
    lm_texels_release(data);
}

static PyObject *texels(PyObject *self, PyObject *args) {
    PyObject *scene, *places, *pages;
    lm_atlas_mesh mesh;
    if (!PyArg_ParseTuple(args, "OOOii", &scene, &places, &pages, &mesh.size, &mesh.page_count))
        return nullptr;
    const lm_scene *s = handle_data(scene, "scene");
    if (!s)
        return nullptr;
    mesh.triangle_count = s->triangle_count;
    mesh.positions = s->positions;
    mesh.corners = s->corners;
    read_atlases(&mesh, places, pages);
    lm_texels *tx;
    PyObject *handle = new_handle("texels", sizeof *tx, release_texels, scene, (void **)&tx);
    if (!handle)
        return nullptr;
    lm_status status;
    WITHOUT_GIL(status = lm_texels_build(s, &mesh, tx));
    failed(status);
    return handle_or_null(handle) ? Py_BuildValue("Ni", handle, tx->count) : nullptr;
}

static PyObject *pixels(PyObject *self, PyObject *texels) {
    const lm_texels *tx = handle_data(texels, "texels");
    PyObject *list = tx ? NEW_ARRAY(INT32, tx->count) : nullptr;
    for (int32_t i = 0; list && i < tx->count; i++)
        ((int32_t *)DATA(list))[i] = tx->texels[i].pixel;
    return list;
}

static PyObject *sources(PyObject *self, PyObject *texels) {
    const lm_texels *tx = handle_data(texels, "texels");
    PyObject *image = tx ? NEW_ARRAY(INT32, tx->page_count, tx->size, tx->size) : nullptr;
    if (image)
        WITHOUT_GIL(lm_compose_sources(tx, DATA(image)));
    return image;
}

static PyObject *place(PyObject *self, PyObject *args) {
    PyObject *texels;
    int begin, end;
    if (!PyArg_ParseTuple(args, "Oii", &texels, &begin, &end))
        return nullptr;
    lm_texels *tx = handle_data(texels, "texels");
    if (!tx)
        return nullptr;
    check_blocks(begin, end, tx->count);
    if (PyErr_Occurred())
        return nullptr;
    WITHOUT_GIL(lm_texels_place(tx, begin, end));
    Py_RETURN_NONE;
}

static PyObject *link_texels(PyObject *self, PyObject *args) {
    PyObject *texels, *links;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OOii", &texels, &links, &begin, &end))
        return nullptr;
    lm_texels *tx = handle_data(texels, "texels");
    if (!tx)
        return nullptr;
    lm_link *out = ARRAY(links, UINT32, WRITTEN, tx->count, 4);
    check_blocks(begin, end, tx->count);
    if (PyErr_Occurred())
        return nullptr;
    WITHOUT_GIL(lm_links(tx, begin, end, out));
    Py_RETURN_NONE;
}

static PyObject *double_links(PyObject *self, PyObject *args) {
    PyObject *links, *doubled;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OOii", &links, &doubled, &begin, &end))
        return nullptr;
    int32_t count = extent(links, 0);
    const lm_link *in = ARRAY(links, UINT32, READ, count, 4);
    lm_link *out = ARRAY(doubled, UINT32, WRITTEN, count, 4);
    check_links(in, count, begin, end);
    if (PyErr_Occurred())
        return nullptr;
    WITHOUT_GIL(lm_links_double(in, count, begin, end, out));
    Py_RETURN_NONE;
}

static void release_seams(void *data) {
    lm_seams_release(data);
}

static PyObject *seams(PyObject *self, PyObject *texels) {
    const lm_texels *tx = handle_data(texels, "texels");
    lm_seams *made;
    PyObject *handle = new_handle("seams", sizeof *made, release_seams, texels, (void **)&made);
    if (handle) {
        lm_status status;
        WITHOUT_GIL(status = lm_seams_begin(tx, made));
        failed(status);
    }
    return handle_or_null(handle);
}

static PyObject *find_seams(PyObject *self, PyObject *args) {
    PyObject *seams;
    int begin, end;
    if (!PyArg_ParseTuple(args, "Oii", &seams, &begin, &end))
        return nullptr;
    lm_seams *s = handle_data(seams, "seams");
    if (!s)
        return nullptr;
    check_range(begin, end, s->texels->scene->triangle_count);
    if (PyErr_Occurred())
        return nullptr;
    WITHOUT_GIL(lm_seams_find(s, begin, end));
    Py_RETURN_NONE;
}

static PyObject *finish_seams(PyObject *self, PyObject *seams) {
    lm_seams *s = handle_data(seams, "seams");
    if (!s)
        return nullptr;
    WITHOUT_GIL(lm_seams_finish(s));
    Py_RETURN_NONE;
}

PyMethodDef texels_methods[] = {{"coverage", coverage, METH_VARARGS, nullptr},
                                {"texels", texels, METH_VARARGS, nullptr},
                                {"pixels", pixels, METH_O, nullptr},

                                {"sources", sources, METH_O, nullptr},
                                {"place", place, METH_VARARGS, nullptr},
                                {"link", link_texels, METH_VARARGS, nullptr},
                                {"double_links", double_links, METH_VARARGS, nullptr},
                                {"seams", seams, METH_O, nullptr},
                                {"find_seams", find_seams, METH_VARARGS, nullptr},
                                {"finish_seams", finish_seams, METH_O, nullptr},
                                {}};
