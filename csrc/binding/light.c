/* Direct light, bounces and blur. */
#include "binding.h"

#include "../blur.h"
#include "../bounce.h"
#include "../budget.h"
#include "../cache.h"
#include "../direct.h"

static const lm_lights *lights_for(const lm_texels *tx, PyObject *lights) {
    const lm_lights *l = handle_data(lights, "lights");
    if (l)
        check_same(l->scene, tx->scene);
    return l;
}

/* An "O&" converter. */
static int read_gather_settings(PyObject *tuple, void *address) {
    lm_gather_settings *s = address;
    return PyArg_Parse(tuple, "(iffI)", &s->bounces, &s->ratio, &s->ao_distance, &s->seed);
}

/* A number of rays for each block of texels; those of [begin, end) must be at least `least`. */
static const int32_t *ray_counts(PyObject *rays, const lm_texels *tx, int least, int begin,
                                 int end) {
    const int32_t *counts = ARRAY(rays, INT32, READ, (tx->count + LM_LANES - 1) / LM_LANES);
    check_blocks(begin, end, tx->count);
    if (!PyErr_Occurred())
        check_indices("rays", counts + begin, end - begin, least, LM_MOST_RAYS + 1);
    return counts;
}

/* An array of `layers` items of `width` floats for each of `count`; NULL without layers. */
static void *layered(PyObject *array, int flags, int32_t count, int layers, int width) {
    return layers ? ARRAY(array, FLOAT32, flags, count, layers, width) : NULL;
}

/* From a tuple of the total, the layers and the leans. */
static lm_outputs outputs_for(PyObject *tuple, const lm_texels *tx, const lm_lights *lights) {
    PyObject *term, *layers, *leans;
    lm_outputs out = {0};
    if (!PyErr_Occurred() && PyArg_Parse(tuple, "(OOO)", &term, &layers, &leans)) {
        out.total = ARRAY(term, FLOAT32, WRITTEN, tx->count, 4);
        out.layers = layered(layers, WRITTEN, tx->count, lights->layers.count, 4);
        out.leans = ARRAY(leans, FLOAT32, WRITTEN | OR_NONE, tx->count, 3, 4);
    }
    return out;
}

static PyObject *direct(PyObject *self, PyObject *args) {
    PyObject *texels, *lights, *rays, *term;
    lm_direct_settings s;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OO(fpI)OOii", &texels, &lights, &s.ratio, &s.with_live, &s.seed,
                          &rays, &term, &begin, &end))
        return NULL;
    const lm_texels *tx = handle_data(texels, "texels");
    if (!tx)
        return NULL;
    const lm_lights *l = lights_for(tx, lights);
    lm_outputs out = outputs_for(term, tx, l);
    if (!PyErr_Occurred() && PyLong_Check(rays)) {
        long each = PyLong_AsLong(rays);
        check_between("rays", each, 1, LM_MOST_RAYS + 1);
        check_blocks(begin, end, tx->count);
        if (!PyErr_Occurred())
            WITHOUT_GIL(lm_direct_lamps(tx, l, &s, (int32_t)each, begin, end, &out));
    } else {
        const int32_t *picks = ray_counts(rays, tx, 0, begin, end);
        if (!PyErr_Occurred())
            WITHOUT_GIL(lm_direct_picks(tx, l, &s, picks, begin, end, &out));
    }
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

static void release_cache(void *data) {
    lm_cache_release(data);
}

static PyObject *cache(PyObject *self, PyObject *args) {
    PyObject *texels, *links;
    int size, rays;
    if (!PyArg_ParseTuple(args, "OOii", &texels, &links, &size, &rays))
        return NULL;
    const lm_texels *tx = handle_data(texels, "texels");
    if (!tx)
        return NULL;
    const lm_link *in = ARRAY(links, UINT32, READ, tx->count, 4);
    check_links(in, tx->count, 0, (tx->count + LM_LANES - 1) / LM_LANES);
    check_between("rays", rays, 1, LM_MOST_RAYS + 1);
    lm_cache *made;
    PyObject *handle = new_handle("cache", sizeof *made, release_cache, texels, (void **)&made);
    if (!handle)
        return NULL;
    lm_status status;
    WITHOUT_GIL(status = lm_cache_build(tx, in, size, rays, made));
    PyObject *cells = failed(status) ? NULL : NEW_ARRAY(INT32, tx->count);
    if (!cells)
        return handle_or_null(handle);
    memcpy(DATA(cells), made->cells, tx->count * sizeof *made->cells);
    return Py_BuildValue("NiN", handle, made->count, cells);
}

/* From a tuple of the found and bounced light, each with an axis of `layers`. */
static lm_cache_light cache_light(PyObject *tuple, const lm_cache *c, int layers) {
    PyObject *found, *bounced;
    lm_cache_light light = {0};
    if (!PyErr_Occurred() && PyArg_Parse(tuple, "(OO)", &found, &bounced)) {
        light.found = layered(found, WRITTEN, c->count, layers, 3);
        light.bounced = layered(bounced, WRITTEN, c->count, layers, 3);
    }
    return light;
}

static const lm_lights *lights_like(const lm_exitance *e, PyObject *lights) {
    const lm_lights *l = e ? lights_for(e->texels, lights) : NULL;
    if (l)
        check_between("the lights' layers", l->layers.count, e->layer_count, e->layer_count + 1);
    return l;
}

static PyObject *trace_cache(PyObject *self, PyObject *args) {
    PyObject *cache, *exitance, *lights, *total, *layers, *room;
    lm_gather_settings s;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OOOO&OOOii", &cache, &exitance, &lights, read_gather_settings, &s,
                          &total, &layers, &room, &begin, &end))
        return NULL;
    lm_cache *c = handle_data(cache, "cache");
    const lm_exitance *e = handle_data(exitance, "exitance");
    const lm_lights *l = lights_like(e, lights);
    if (!c || !l)
        return NULL;
    check_same(c->texels, e->texels);
    lm_cache_light whole = cache_light(total, c, 1),
                   parts = cache_light(layers, c, l->layers.count);
    float *rooms = ARRAY(room, FLOAT32, WRITTEN, c->count);
    check_blocks(begin, end, c->count);
    if (PyErr_Occurred())
        return NULL;
    WITHOUT_GIL(lm_cache_trace(c, e, l, &s, &whole, &parts, begin, end, rooms));
    Py_RETURN_NONE;
}

static PyObject *bounce_cache(PyObject *self, PyObject *args) {
    PyObject *cache, *light, *bounced;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OOOii", &cache, &light, &bounced, &begin, &end))
        return NULL;
    const lm_cache *c = handle_data(cache, "cache");
    if (!c)
        return NULL;
    int32_t layers = extent(light, 1);
    const vec3 *in = ARRAY(light, FLOAT32, READ, c->count, layers, 3);
    vec3 *out = ARRAY(bounced, FLOAT32, WRITTEN, c->count, layers, 3);
    check_blocks(begin, end, c->count);
    if (PyErr_Occurred())
        return NULL;
    WITHOUT_GIL(lm_cache_bounce(c, in, layers, begin, end, out));
    Py_RETURN_NONE;
}

static PyObject *cache_noise(PyObject *self, PyObject *args) {
    PyObject *cache, *light, *variance;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OOOii", &cache, &light, &variance, &begin, &end))
        return NULL;
    const lm_cache *c = handle_data(cache, "cache");
    if (!c)
        return NULL;
    const vec3 *in = ARRAY(light, FLOAT32, READ, c->count, 3);
    float *out = ARRAY(variance, FLOAT32, WRITTEN, c->count);
    check_blocks(begin, end, c->count);
    if (PyErr_Occurred())
        return NULL;
    WITHOUT_GIL(lm_cache_noise(c, in, begin, end, out));
    Py_RETURN_NONE;
}

static PyObject *budget(PyObject *self, PyObject *args) {
    PyObject *texels, *first, *second, *noisy, *room, *needs;
    lm_budget_settings s;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OOOOO(ffff)Oii", &texels, &first, &second, &noisy, &room,
                          &s.middle, &s.tried, &s.least_pooled, &s.most_pooled, &needs, &begin,
                          &end))
        return NULL;
    const lm_texels *tx = handle_data(texels, "texels");
    if (!tx)
        return NULL;
    const lm_term *terms[3] = {ARRAY(first, FLOAT32, READ, tx->count, 4),
                               ARRAY(second, FLOAT32, READ, tx->count, 4),
                               ARRAY(noisy, FLOAT32, READ, tx->count, 4)};
    const float *rooms = ARRAY(room, FLOAT32, READ, tx->count);
    float *out = ARRAY(needs, FLOAT32, WRITTEN, (tx->count + LM_LANES - 1) / LM_LANES);
    check_blocks(begin, end, tx->count);
    if (PyErr_Occurred())
        return NULL;
    WITHOUT_GIL(lm_budget(tx, terms[0], terms[1], terms[2], rooms, &s, begin, end, out));
    Py_RETURN_NONE;
}

static void release_exitance(void *data) {
    lm_exitance_release(data);
}

static PyObject *exitance(PyObject *self, PyObject *args) {
    PyObject *texels;
    int layers;
    if (!PyArg_ParseTuple(args, "Oi", &texels, &layers))
        return NULL;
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
        return NULL;
    lm_exitance *e = handle_data(exitance, "exitance");
    if (!e)
        return NULL;
    const lm_term *a = ARRAY(first, FLOAT32, READ, e->texels->count, 4);
    const lm_term *b = ARRAY(second, FLOAT32, OR_NONE, e->texels->count, 4);
    check_blocks(begin, end, e->texels->count);
    if (PyErr_Occurred())
        return NULL;
    WITHOUT_GIL(lm_exitance_set(e, a, b, begin, end));
    Py_RETURN_NONE;
}

static PyObject *set_exitance_layers(PyObject *self, PyObject *args) {
    PyObject *exitance, *direct, *coarse, *cells, *shares;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OOOOOii", &exitance, &direct, &coarse, &cells, &shares, &begin,
                          &end))
        return NULL;
    lm_exitance *e = handle_data(exitance, "exitance");
    if (!e)
        return NULL;
    int32_t count = e->texels->count, cell_count = extent(shares, 0);
    const lm_term *a = layered(direct, READ, count, e->layer_count, 4);
    const lm_term *b = ARRAY(coarse, FLOAT32, OR_NONE, count, 4);
    const int32_t *cell_of = b ? ARRAY(cells, INT32, READ, count) : NULL;
    const vec3 *split = b ? layered(shares, READ, cell_count, e->layer_count, 3) : NULL;
    check_blocks(begin, end, count);
    if (b && !PyErr_Occurred() && begin < end)
        check_indices("cells", cell_of + (size_t)begin * LM_LANES,
                      mini(end * LM_LANES, count) - begin * LM_LANES, 0, cell_count);
    if (PyErr_Occurred())
        return NULL;
    WITHOUT_GIL(lm_exitance_set_layers(e, a, b, cell_of, split, begin, end));
    Py_RETURN_NONE;
}

static PyObject *bounce(PyObject *self, PyObject *args) {
    PyObject *exitance, *lights, *rays, *coarse, *found, *bounced, *unoccluded;
    lm_gather_settings s;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OOO&OOOOOii", &exitance, &lights, read_gather_settings, &s, &rays,
                          &coarse, &found, &bounced, &unoccluded, &begin, &end))
        return NULL;
    const lm_exitance *e = handle_data(exitance, "exitance");
    if (!e)
        return NULL;
    const lm_texels *tx = e->texels;
    const lm_lights *l = lights_like(e, lights);
    const lm_term *in = ARRAY(coarse, FLOAT32, READ, tx->count, 4);
    lm_outputs first = outputs_for(found, tx, l), second = outputs_for(bounced, tx, l);
    float *third = ARRAY(unoccluded, FLOAT32, WRITTEN, tx->count);
    const int32_t *counts = ray_counts(rays, tx, 1, begin, end);
    if (PyErr_Occurred())
        return NULL;
    lm_status status;
    WITHOUT_GIL(status = lm_bounce(e, l, &s, counts, in, begin, end, &first, &second, third));
    return failed(status) ? NULL : Py_NewRef(Py_None);
}

static PyObject *blur(PyObject *self, PyObject *args) {
    PyObject *links, *room, *term, *blurred;
    lm_blur_settings s;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OO(iffff)OOii", &links, &room, &s.axis, &s.strength, &s.tolerance,
                          &s.least_room, &s.decay, &term, &blurred, &begin, &end))
        return NULL;
    int32_t count = extent(links, 0);
    const lm_link *neighbours = ARRAY(links, UINT32, READ, count, 4);
    const lm_term *in = ARRAY(term, FLOAT32, READ, count, 4);
    lm_term *out = ARRAY(blurred, FLOAT32, WRITTEN, count, 4);
    const float *rooms = ARRAY(room, FLOAT32, READ, count);
    check_between("axis", s.axis, 0, 2);
    check_links(neighbours, count, begin, end);
    if (PyErr_Occurred())
        return NULL;
    WITHOUT_GIL(lm_blur(neighbours, rooms, in, &s, count, begin, end, out));
    Py_RETURN_NONE;
}

PyMethodDef light_methods[] = {{"direct", direct, METH_VARARGS, NULL},
                               {"cache", cache, METH_VARARGS, NULL},
                               {"trace_cache", trace_cache, METH_VARARGS, NULL},
                               {"bounce_cache", bounce_cache, METH_VARARGS, NULL},
                               {"cache_noise", cache_noise, METH_VARARGS, NULL},
                               {"budget", budget, METH_VARARGS, NULL},
                               {"exitance", exitance, METH_VARARGS, NULL},
                               {"set_exitance", set_exitance, METH_VARARGS, NULL},
                               {"set_exitance_layers", set_exitance_layers, METH_VARARGS, NULL},
                               {"bounce", bounce, METH_VARARGS, NULL},
                               {"blur", blur, METH_VARARGS, NULL},
                               {NULL, NULL, 0, NULL}};
