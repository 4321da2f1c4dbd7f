/* Direct light, bounces and blur. */
#include "binding.h"

#include "../blur.h"
#include "../bounce.h"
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
    lm_term *out = ARRAY(term, FLOAT32, WRITTEN, tx->count, 4);
    if (!PyErr_Occurred() && PyLong_Check(rays)) {
        long each = PyLong_AsLong(rays);
        check_between("rays", each, 1, LM_MOST_RAYS + 1);
        check_blocks(begin, end, tx->count);
        if (!PyErr_Occurred())
            WITHOUT_GIL(lm_direct_lamps(tx, l, &s, (int32_t)each, begin, end, out));
    } else {
        const int32_t *picks = ray_counts(rays, tx, 0, begin, end);
        if (!PyErr_Occurred())
            WITHOUT_GIL(lm_direct_picks(tx, l, &s, picks, begin, end, out));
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

static PyObject *trace_cache(PyObject *self, PyObject *args) {
    PyObject *cache, *lights, *direct, *found, *bounced, *room;
    lm_gather_settings s;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OOO&OOOOii", &cache, &lights, read_gather_settings, &s, &direct,
                          &found, &bounced, &room, &begin, &end))
        return NULL;
    lm_cache *c = handle_data(cache, "cache");
    if (!c)
        return NULL;
    const lm_lights *l = lights_for(c->texels, lights);
    const lm_term *in = ARRAY(direct, FLOAT32, READ, c->texels->count, 4);
    vec3 *first = ARRAY(found, FLOAT32, WRITTEN, c->count, 3);
    vec3 *second = ARRAY(bounced, FLOAT32, WRITTEN, c->count, 3);
    float *third = ARRAY(room, FLOAT32, WRITTEN, c->count);
    check_blocks(begin, end, c->count);
    if (PyErr_Occurred())
        return NULL;
    WITHOUT_GIL(lm_cache_trace(c, l, &s, in, begin, end, first, second, third));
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
    const vec3 *in = ARRAY(light, FLOAT32, READ, c->count, 3);
    vec3 *out = ARRAY(bounced, FLOAT32, WRITTEN, c->count, 3);
    check_blocks(begin, end, c->count);
    if (PyErr_Occurred())
        return NULL;
    WITHOUT_GIL(lm_cache_bounce(c, in, begin, end, out));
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

static void release_exitance(void *data) {
    lm_exitance_release(data);
}

static PyObject *exitance(PyObject *self, PyObject *texels) {
    const lm_texels *tx = handle_data(texels, "texels");
    lm_exitance *made;
    PyObject *handle =
        new_handle("exitance", sizeof *made, release_exitance, texels, (void **)&made);
    if (handle) {
        lm_status status;
        WITHOUT_GIL(status = lm_exitance_build(tx, made));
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
    const lm_term *b = ARRAY(second, FLOAT32, READ, e->texels->count, 4);
    check_blocks(begin, end, e->texels->count);
    if (PyErr_Occurred())
        return NULL;
    WITHOUT_GIL(lm_exitance_set(e, a, b, begin, end));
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
    const lm_lights *l = lights_for(tx, lights);
    const lm_term *in = ARRAY(coarse, FLOAT32, READ, tx->count, 4);
    lm_term *first = ARRAY(found, FLOAT32, WRITTEN, tx->count, 4);
    lm_term *second = ARRAY(bounced, FLOAT32, WRITTEN, tx->count, 4);
    float *third = ARRAY(unoccluded, FLOAT32, WRITTEN, tx->count);
    const int32_t *counts = ray_counts(rays, tx, 1, begin, end);
    if (PyErr_Occurred())
        return NULL;
    WITHOUT_GIL(lm_bounce(e, l, &s, counts, in, begin, end, first, second, third));
    Py_RETURN_NONE;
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
                               {"exitance", exitance, METH_O, NULL},
                               {"set_exitance", set_exitance, METH_VARARGS, NULL},
                               {"bounce", bounce, METH_VARARGS, NULL},
                               {"blur", blur, METH_VARARGS, NULL},
                               {NULL, NULL, 0, NULL}};
