/* Light for moving objects. */
#include "binding.h"

#include "../space.h"
#include "../volume.h"

static constexpr int MAX_CUBE_SIDE = 1024;

static void release_nothing(void *data) {}

static PyObject *baked(PyObject *self, PyObject *args) {
    PyObject *exitance, *lights, *lightmap, *tints;
    if (!PyArg_ParseTuple(args, "OOOO", &exitance, &lights, &lightmap, &tints))
        return nullptr;
    lm_baked given = {.exitance = handle_data(exitance, "exitance"),
                      .lights = handle_data(lights, "lights")};
    if (!given.exitance || !given.lights)
        return nullptr;
    given.texels = given.exitance->texels;
    check_same(given.texels->scene, given.lights->scene);
    int32_t size = given.texels->size, layers = maxi(given.lights->layers.count, 1);
    given.pages = extent(lightmap, 0);
    check_between("atlases", given.pages, 1, given.texels->page_count + 1);
    given.lightmap = ARRAY(lightmap, FLOAT32, READ, given.pages, size, size, 3);
    const vec3 *factors = ARRAY(tints, FLOAT32, FINITE, layers, 3);
    lm_baked *made;
    PyObject *handle = new_handle("baked", sizeof *made, release_nothing, args, (void **)&made);
    if (handle) {
        memcpy(given.tints, factors, layers * sizeof *factors);
        *made = given;
    }
    return handle;
}

/* Points of which those in [begin, end) are finite. */
static vec3 *points_in(PyObject *points, int flags, int32_t count, int begin, int end) {
    vec3 *data = ARRAY(points, FLOAT32, flags, count, 3);
    check_range(begin, end, count);
    if (!PyErr_Occurred())
        check_finite("points", (const float *)(data + begin), 3 * (size_t)(end - begin),
                     -MAX_VALUE);
    return data;
}

static void check_length(const char *name, float value) {
    check_finite(name, &value, 1, 1e-20f);
}

static void escape_all(const lm_scene *scene, vec3 *points, float clearance, float reach,
                       int count) {
    for (vec3 *point = points; point < points + count; point++)
        if (lm_space_buried(scene, *point))
            lm_space_escape(scene, point, clearance, reach);
}

static PyObject *escape(PyObject *self, PyObject *args) {
    PyObject *scene, *points;
    float clearance, reach;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OOffii", &scene, &points, &clearance, &reach, &begin, &end))
        return nullptr;
    const lm_scene *s = handle_data(scene, "scene");
    vec3 *moved = points_in(points, WRITTEN, extent(points, 0), begin, end);
    check_length("clearance", clearance);
    if (PyErr_Occurred())
        return nullptr;
    WITHOUT_GIL(escape_all(s, moved + begin, clearance, reach, end - begin));
    Py_RETURN_NONE;
}

static PyObject *probe_view(PyObject *self, PyObject *args) {
    PyObject *baked, *point;
    int side, lamps;
    if (!PyArg_ParseTuple(args, "OOip", &baked, &point, &side, &lamps))
        return nullptr;
    const lm_baked *b = handle_data(baked, "baked");
    const vec3 *from = ARRAY(point, FLOAT32, FINITE, 3);
    check_between("side", side, LM_CELL_SIDE, MAX_CUBE_SIDE + 1);
    PyObject *view = PyErr_Occurred() ? nullptr : NEW_ARRAY(FLOAT32, 6, side, side, 3);
    PyObject *depths = view ? NEW_ARRAY(FLOAT32, 6, side, side) : nullptr;
    if (!depths) {
        Py_XDECREF(view);
        return nullptr;
    }
    WITHOUT_GIL(lm_probe_view(b, *from, side, lamps, DATA(view), DATA(depths)));
    return Py_BuildValue("NN", view, depths);
}

static const vec3 *cube_of(PyObject *cube, int least, int *side) {
    *side = extent(cube, 1);
    check_between("a cube's side", *side, least, MAX_CUBE_SIDE + 1);
    return ARRAY(cube, FLOAT32, READ, 6, *side, *side, 3);
}

static void blur_view(const vec3 *view, int view_side, bool even, int side, vec3 *blurred) {
    lm_cube_cell cells[LM_CELLS];
    lm_cube_reduce(view, view_side, cells);
    if (even)
        lm_cube_cone(cells, 1, side, blurred);
    else
        lm_cube_cosine(cells, side, blurred);
}

static PyObject *blur_cube(PyObject *self, PyObject *args) {
    PyObject *view;
    int view_side, side, even;
    if (!PyArg_ParseTuple(args, "Oip", &view, &side, &even))
        return nullptr;
    const vec3 *in = cube_of(view, LM_CELL_SIDE, &view_side);
    check_between("side", side, 2, MAX_CUBE_SIDE + 1);
    PyObject *blurred = PyErr_Occurred() ? nullptr : NEW_ARRAY(FLOAT32, 6, side, side, 3);
    if (blurred)
        WITHOUT_GIL(blur_view(in, view_side, even, side, DATA(blurred)));
    return blurred;
}

static void read_all(const vec3 *cube, int side, const vec3 *directions, int32_t count, vec3 *out) {
    for (int32_t i = 0; i < count; i++)
        out[i] = lm_cube_read(cube, side, directions[i]);
}

static PyObject *read_cube(PyObject *self, PyObject *args) {
    PyObject *cube, *directions;
    if (!PyArg_ParseTuple(args, "OO", &cube, &directions))
        return nullptr;
    int side;
    int32_t count = extent(directions, 0);
    const vec3 *in = cube_of(cube, 2, &side), *along = ARRAY(directions, FLOAT32, READ, count, 3);
    PyObject *values = PyErr_Occurred() ? nullptr : NEW_ARRAY(FLOAT32, count, 3);
    if (values)
        WITHOUT_GIL(read_all(in, side, along, count, DATA(values)));
    return values;
}

static PyObject *probe_light(PyObject *self, PyObject *args) {
    PyObject *baked, *points, *normals, *light;
    int side, begin, end;
    if (!PyArg_ParseTuple(args, "OiOOOii", &baked, &side, &points, &normals, &light, &begin, &end))
        return nullptr;
    int32_t count = extent(points, 0);
    const lm_baked *b = handle_data(baked, "baked");
    const vec3 *from = points_in(points, READ, count, begin, end);
    const vec3 *facing = ARRAY(normals, FLOAT32, READ, count, 3);
    vec3 *out = ARRAY(light, FLOAT32, WRITTEN, count, 3);
    check_between("side", side, LM_CELL_SIDE, MAX_CUBE_SIDE + 1);
    if (PyErr_Occurred())
        return nullptr;
    WITHOUT_GIL(for (int i = begin; i < end; i++) out[i] =
                    lm_probe_light(b, from[i], side, facing[i]));
    Py_RETURN_NONE;
}

static int settle(const lm_baked *b, int side, float spacing, vec3 node, vec3 *place,
                  vec3 *harmonics, lm_wall *walls) {
    int count = lm_space_settle(b->texels->scene, node, spacing, place, walls);
    if (count >= 0)
        lm_probe_harmonics(b, *place, side, harmonics);
    return count;
}

static PyObject *probe_grid(PyObject *self, PyObject *args) {
    PyObject *baked, *nodes, *places, *harmonics, *counts, *walls;
    int side, begin, end;
    float spacing;
    if (!PyArg_ParseTuple(args, "OifOOOOOii", &baked, &side, &spacing, &nodes, &places, &harmonics,
                          &counts, &walls, &begin, &end))
        return nullptr;
    int32_t count = extent(places, 0);
    const lm_baked *b = handle_data(baked, "baked");
    const vec3 *middles = points_in(nodes, READ, count, begin, end);
    vec3 *at = points_in(places, WRITTEN, count, begin, end);
    vec3 *light = ARRAY(harmonics, FLOAT32, WRITTEN, count, 9, 3);
    int32_t *found = ARRAY(counts, INT32, WRITTEN, count);
    lm_wall *planes = ARRAY(walls, FLOAT32, WRITTEN, count, LM_MOST_WALLS, 5);
    check_between("side", side, LM_CELL_SIDE, MAX_CUBE_SIDE + 1);
    check_length("spacing", spacing);
    if (PyErr_Occurred())
        return nullptr;
    WITHOUT_GIL(for (size_t i = begin; i < (size_t)end; i++) found[i] =
                    settle(b, side, spacing, middles[i], at + i, light + 9 * i,
                           planes + LM_MOST_WALLS * i));
    Py_RETURN_NONE;
}

static PyObject *probe_limits(PyObject *self, PyObject *unused) {
    return Py_BuildValue("iiiii", LM_MOST_WALLS, LM_PARTS, LM_VOLUME_SIDE, LM_SILHOUETTES,
                         LM_SILHOUETTE_SIDE);
}

/* An "O&" converter. */
static int read_shape(PyObject *tuple, void *address) {
    lm_volume_shape *s = address;
    if (PyArg_Parse(tuple, "(fff)", &s->radius, &s->knee, &s->reach))
        check_finite("a volume's shape", (float[]){s->radius, s->knee, s->reach}, 3, 1e-12f);
    return !PyErr_Occurred();
}

static PyObject *transfer(PyObject *self, PyObject *args) {
    PyObject *scene, *parts, *transfer;
    lm_volume_shape shape;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OO&OOii", &scene, read_shape, &shape, &parts, &transfer, &begin,
                          &end))
        return nullptr;
    const lm_scene *s = handle_data(scene, "scene");
    if (!s)
        return nullptr;
    const int32_t *in = ARRAY(parts, INT32, READ, s->triangle_count);
    vec3 *out = ARRAY(transfer, FLOAT32, WRITTEN, LM_VOLUME_POINTS, LM_PARTS, 3);
    check_indices("parts", in, s->triangle_count, 0, LM_PARTS);
    check_range(begin, end, LM_VOLUME_POINTS);
    if (PyErr_Occurred())
        return nullptr;
    WITHOUT_GIL(lm_transfer_points(s, in, &shape, begin, end, out));
    Py_RETURN_NONE;
}

static uint8_t *silhouettes_in(PyObject *silhouettes, int flags) {
    return ARRAY(silhouettes, UINT8, flags, LM_SILHOUETTES, LM_SILHOUETTE_SIDE, LM_SILHOUETTE_SIDE);
}

static PyObject *silhouettes(PyObject *self, PyObject *args) {
    PyObject *scene, *images;
    lm_volume_shape shape;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OO&Oii", &scene, read_shape, &shape, &images, &begin, &end))
        return nullptr;
    const lm_scene *s = handle_data(scene, "scene");
    uint8_t *out = silhouettes_in(images, WRITTEN);
    check_range(begin, end, LM_SILHOUETTES);
    if (PyErr_Occurred())
        return nullptr;
    WITHOUT_GIL(lm_transfer_silhouettes(s, &shape, begin, end, out));
    Py_RETURN_NONE;
}

static PyObject *finishes(PyObject *self, PyObject *args) {
    PyObject *scene, *triangles, *points;
    if (!PyArg_ParseTuple(args, "OOO", &scene, &triangles, &points))
        return nullptr;
    const lm_scene *s = handle_data(scene, "scene");
    if (!s)
        return nullptr;
    int32_t count = extent(triangles, 0);
    const int32_t *on = ARRAY(triangles, INT32, READ, count);
    const vec3 *at = points_in(points, READ, count, 0, count);
    check_indices("triangles", on, count, 0, s->triangle_count);
    PyObject *found = PyErr_Occurred() ? nullptr : NEW_ARRAY(FLOAT32, count, 3, 3);
    if (found)
        WITHOUT_GIL(lm_transfer_finishes(s, on, at, 0, count, DATA(found)));
    return found;
}

static void release_receivers(void *data) {
    lm_receivers_release(data);
}

static PyObject *receivers(PyObject *self, PyObject *texels) {
    const lm_texels *tx = handle_data(texels, "texels");
    lm_receivers *made;
    PyObject *handle =
        new_handle("receivers", sizeof *made, release_receivers, texels, (void **)&made);
    if (handle) {
        lm_status status;
        WITHOUT_GIL(status = lm_receivers_build(tx, made));
        failed(status);
    }
    return handle_or_null(handle);
}

static int read_volume(PyObject *tuple, void *address) {
    lm_volume *v = address;
    PyObject *transfer, *images, *parts, *areas;
    if (!PyArg_Parse(tuple, "(O&OOOO)", read_shape, &v->shape, &transfer, &images, &parts, &areas))
        return 0;
    v->transfer = ARRAY(transfer, FLOAT32, READ, LM_VOLUME_POINTS, LM_PARTS, 3);
    v->silhouettes = silhouettes_in(images, READ);
    v->parts = ARRAY(parts, FLOAT32, FINITE, LM_PARTS, 3, 3);
    v->areas = ARRAY(areas, FLOAT32, READ, LM_PARTS);
    return !PyErr_Occurred();
}

static PyObject *apply_volume(PyObject *self, PyObject *args) {
    PyObject *baked, *receivers, *shadowed, *placing, *view, *depths;
    lm_volume v;
    if (!PyArg_ParseTuple(args, "OOOO&OfOO", &baked, &receivers, &shadowed, read_volume, &v,
                          &placing, &v.size, &view, &depths))
        return nullptr;
    const lm_baked *b = handle_data(baked, "baked");
    const lm_receivers *r = handle_data(receivers, "receivers");
    if (!b || !r)
        return nullptr;
    check_same(b->texels, r->texels);
    check_length("size", v.size);
    const lm_term *term = ARRAY(shadowed, FLOAT32, READ, b->texels->count, 4);
    const vec3 *frame = ARRAY(placing, FLOAT32, FINITE, 4, 3);
    lm_surroundings around;
    around.view = cube_of(view, LM_CELL_SIDE, &around.side);
    around.depths = ARRAY(depths, FLOAT32, READ, 6, around.side, around.side);
    if (PyErr_Occurred())
        return nullptr;
    v.centre = frame[0];
    memcpy(v.axes, frame + 1, sizeof v.axes);
    int32_t room = lm_volume_room(r, &v), count = 0;
    PyObject *pixels = NEW_ARRAY(INT32, room),
             *light = pixels ? NEW_ARRAY(FLOAT32, room, 3) : nullptr;
    PyObject *pair = nullptr;
    if (light) {
        lm_status status;
        WITHOUT_GIL(
            status = lm_volume_apply(b, r, term, &v, &around, DATA(pixels), DATA(light), &count));
        if (!failed(status))
            pair = Py_BuildValue("NN", PySequence_GetSlice(pixels, 0, count),
                                 PySequence_GetSlice(light, 0, count));
    }
    Py_XDECREF(pixels);
    Py_XDECREF(light);
    return pair;
}

PyMethodDef probe_methods[] = {{"baked", baked, METH_VARARGS, nullptr},
                               {"escape", escape, METH_VARARGS, nullptr},
                               {"probe_view", probe_view, METH_VARARGS, nullptr},
                               {"blur_cube", blur_cube, METH_VARARGS, nullptr},
                               {"read_cube", read_cube, METH_VARARGS, nullptr},
                               {"probe_light", probe_light, METH_VARARGS, nullptr},
                               {"probe_grid", probe_grid, METH_VARARGS, nullptr},
                               {"probe_limits", probe_limits, METH_NOARGS, nullptr},
                               {"transfer", transfer, METH_VARARGS, nullptr},
                               {"silhouettes", silhouettes, METH_VARARGS, nullptr},
                               {"finishes", finishes, METH_VARARGS, nullptr},
                               {"receivers", receivers, METH_O, nullptr},
                               {"apply_volume", apply_volume, METH_VARARGS, nullptr},
                               {}};
