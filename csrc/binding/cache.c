/* The coarse level. */
#include "light.h"

#include "../cache.h"

static void release_cache(void *data) {
    lm_cache_release(data);
}

static PyObject *cache(PyObject *self, PyObject *args) {
    PyObject *texels, *links;
    int size, rays;
    if (!PyArg_ParseTuple(args, "OOii", &texels, &links, &size, &rays))
        return nullptr;
    const lm_texels *tx = handle_data(texels, "texels");
    if (!tx)
        return nullptr;
    const lm_link *in = ARRAY(links, UINT32, READ, tx->count, 4);
    check_links(in, tx->count, 0, (tx->count + LM_LANES - 1) / LM_LANES);
    check_between("rays", rays, 1, LM_MOST_RAYS + 1);
    lm_cache *made;
    PyObject *handle = new_handle("cache", sizeof *made, release_cache, texels, (void **)&made);
    if (!handle)
        return nullptr;
    lm_status status;
    WITHOUT_GIL(status = lm_cache_build(tx, in, size, rays, made));
    PyObject *cells = failed(status) ? nullptr : NEW_ARRAY(INT32, tx->count);
    if (!cells)
        return handle_or_null(handle);
    memcpy(DATA(cells), made->cells, tx->count * sizeof *made->cells);
    return Py_BuildValue("NiN", handle, made->count, cells);
}

/* From a tuple of the found and bounced light, each with an axis of `layers`. */
static lm_cache_light cache_light(PyObject *tuple, const lm_cache *c, int layers) {
    PyObject *found, *bounced;
    lm_cache_light light = {};
    if (!PyErr_Occurred() && PyArg_Parse(tuple, "(OO)", &found, &bounced)) {
        light.found = layered(found, WRITTEN, c->count, layers, 3);
        light.bounced = layered(bounced, WRITTEN, c->count, layers, 3);
    }
    return light;
}

static PyObject *trace_cache(PyObject *self, PyObject *args) {
    PyObject *cache, *exitance, *lights, *total, *layers, *room;
    lm_gather_settings s;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OOOO&OOOii", &cache, &exitance, &lights, read_gather_settings, &s,
                          &total, &layers, &room, &begin, &end))
        return nullptr;
    lm_cache *c = handle_data(cache, "cache");
    const lm_exitance *e = handle_data(exitance, "exitance");
    const lm_lights *l = lights_like(e, lights);
    if (!c || !l)
        return nullptr;
    check_same(c->texels, e->texels);
    lm_cache_light whole = cache_light(total, c, 1),
                   parts = cache_light(layers, c, l->layers.count);
    float *rooms = ARRAY(room, FLOAT32, WRITTEN, c->count);
    check_blocks(begin, end, c->count);
    if (PyErr_Occurred())
        return nullptr;
    WITHOUT_GIL(lm_cache_trace(c, e, l, &s, &whole, &parts, begin, end, rooms));
    Py_RETURN_NONE;
}

static PyObject *bounce_cache(PyObject *self, PyObject *args) {
    PyObject *cache, *light, *bounced;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OOOii", &cache, &light, &bounced, &begin, &end))
        return nullptr;
    const lm_cache *c = handle_data(cache, "cache");
    if (!c)
        return nullptr;
    int32_t layers = extent(light, 1);
    const vec3 *in = ARRAY(light, FLOAT32, READ, c->count, layers, 3);
    vec3 *out = ARRAY(bounced, FLOAT32, WRITTEN, c->count, layers, 3);
    check_blocks(begin, end, c->count);
    if (PyErr_Occurred())
        return nullptr;
    WITHOUT_GIL(lm_cache_bounce(c, in, layers, begin, end, out));
    Py_RETURN_NONE;
}

static PyObject *cache_noise(PyObject *self, PyObject *args) {
    PyObject *cache, *light, *variance;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OOOii", &cache, &light, &variance, &begin, &end))
        return nullptr;
    const lm_cache *c = handle_data(cache, "cache");
    if (!c)
        return nullptr;
    const vec3 *in = ARRAY(light, FLOAT32, READ, c->count, 3);
    float *out = ARRAY(variance, FLOAT32, WRITTEN, c->count);
    check_blocks(begin, end, c->count);
    if (PyErr_Occurred())
        return nullptr;
    WITHOUT_GIL(lm_cache_noise(c, in, begin, end, out));
    Py_RETURN_NONE;
}

PyMethodDef cache_methods[] = {{"cache", cache, METH_VARARGS, nullptr},
                               {"trace_cache", trace_cache, METH_VARARGS, nullptr},
                               {"bounce_cache", bounce_cache, METH_VARARGS, nullptr},
                               {"cache_noise", cache_noise, METH_VARARGS, nullptr},
                               {}};
