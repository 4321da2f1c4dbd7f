/* Direct light, bounces and blur. */
#include "binding.h"

#include "../blur.h"
#include "../bounce.h"
#include "../cache.h"
#include "../direct.h"

#define MAX_RAYS (1 << 20)

static const lm_lights *lights_for(const lm_texels *tx, PyObject *lights) {
    const lm_lights *l = handle_data(lights, "lights");
    if (l)
        check_same(l->scene, tx->scene);
    return l;
}

/* An "O&" converter. */
static int read_gather_settings(PyObject *tuple, void *address) {
    lm_gather_settings *s = address;
    if (PyArg_Parse(tuple, "(iiffI)", &s->rays, &s->bounces, &s->ratio, &s->ao_distance, &s->seed))
        check_between("rays", s->rays, 1, MAX_RAYS);
    return !PyErr_Occurred();
}

static PyObject *direct(PyObject *self, PyObject *args) {
    PyObject *texels, *lights, *term;
    lm_direct_settings s;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OO(iifpI)Oii", &texels, &lights, &s.rays, &s.picks, &s.ratio,
                          &s.with_live, &s.seed, &term, &begin, &end))
        return NULL;
    const lm_texels *tx = handle_data(texels, "texels");
    if (!tx)
        return NULL;
    const lm_lights *l = lights_for(tx, lights);
    lm_term *out = ARRAY(term, FLOAT32, WRITTEN, tx->count, 4);
    check_indices("rays", (int32_t[]){s.rays, s.picks}, 2, 1, MAX_RAYS);
    check_blocks(begin, end, tx->count);
    if (PyErr_Occurred())
        return NULL;
    WITHOUT_GIL(lm_direct(tx, l, &s, begin, end, out));
    Py_RETURN_NONE;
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
    check_between("rays", rays, 1, MAX_RAYS);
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
    PyObject *cache, *lights, *direct, *found, *bounced;
    lm_gather_settings s;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OOO&OOOii", &cache, &lights, read_gather_settings, &s, &direct,
                          &found, &bounced, &begin, &end))
        return NULL;
    lm_cache *c = handle_data(cache, "cache");
    if (!c)
        return NULL;
    const lm_lights *l = lights_for(c->texels, lights);
    const lm_term *in = ARRAY(direct, FLOAT32, READ, c->texels->count, 4);
    vec3 *first = ARRAY(found, FLOAT32, WRITTEN, c->count, 3);
    vec3 *second = ARRAY(bounced, FLOAT32, WRITTEN, c->count, 3);
    check_blocks(begin, end, c->count);
    if (PyErr_Occurred())
        return NULL;
    WITHOUT_GIL(lm_cache_trace(c, l, &s, in, begin, end, first, second));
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

static PyObject *exitance(PyObject *self, PyObject *args) {
    PyObject *texels, *first, *second, *exitance;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OOOOii", &texels, &first, &second, &exitance, &begin, &end))
        return NULL;
    const lm_texels *tx = handle_data(texels, "texels");
    if (!tx)
        return NULL;
    const lm_term *a = ARRAY(first, FLOAT32, READ, tx->count, 4);
    const lm_term *b = ARRAY(second, FLOAT32, READ, tx->count, 4);
    lm_exitance *out = ARRAY(exitance, FLOAT32, WRITTEN, tx->count, 4);
    check_blocks(begin, end, tx->count);
    if (PyErr_Occurred())
        return NULL;
    WITHOUT_GIL(lm_bounce_exitance(tx, a, b, begin, end, out));
    Py_RETURN_NONE;
}

static PyObject *bounce(PyObject *self, PyObject *args) {
    PyObject *texels, *lights, *exitance, *found, *bounced, *unoccluded;
    lm_gather_settings s;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OOO&OOOOii", &texels, &lights, read_gather_settings, &s, &exitance,
                          &found, &bounced, &unoccluded, &begin, &end))
        return NULL;
    const lm_texels *tx = handle_data(texels, "texels");
    if (!tx)
        return NULL;
    const lm_lights *l = lights_for(tx, lights);
    const lm_exitance *in = ARRAY(exitance, FLOAT32, READ, tx->count, 4);
    lm_term *first = ARRAY(found, FLOAT32, WRITTEN, tx->count, 4);
    lm_term *second = ARRAY(bounced, FLOAT32, WRITTEN, tx->count, 4);
    float *third = ARRAY(unoccluded, FLOAT32, WRITTEN, tx->count);
    check_blocks(begin, end, tx->count);
    if (PyErr_Occurred())
        return NULL;
    WITHOUT_GIL(lm_bounce(tx, l, in, &s, begin, end, first, second, third));
    Py_RETURN_NONE;
}

static PyObject *blur(PyObject *self, PyObject *args) {
    PyObject *links, *term, *blurred;
    lm_blur_settings s;
    int begin, end;
    if (!PyArg_ParseTuple(args, "O(iff)OOii", &links, &s.axis, &s.strength, &s.tolerance, &term,
                          &blurred, &begin, &end))
        return NULL;
    int32_t count = extent(links, 0);
    const lm_link *neighbours = ARRAY(links, UINT32, READ, count, 4);
    const lm_term *in = ARRAY(term, FLOAT32, READ, count, 4);
    lm_term *out = ARRAY(blurred, FLOAT32, WRITTEN, count, 4);
    check_between("axis", s.axis, 0, 2);
    check_links(neighbours, count, begin, end);
    if (PyErr_Occurred())
        return NULL;
    WITHOUT_GIL(lm_blur(neighbours, in, &s, count, begin, end, out));
    Py_RETURN_NONE;
}

PyMethodDef light_methods[] = {{"direct", direct, METH_VARARGS, NULL},
                               {"cache", cache, METH_VARARGS, NULL},
                               {"trace_cache", trace_cache, METH_VARARGS, NULL},
                               {"bounce_cache", bounce_cache, METH_VARARGS, NULL},
                               {"exitance", exitance, METH_VARARGS, NULL},
                               {"bounce", bounce, METH_VARARGS, NULL},
                               {"blur", blur, METH_VARARGS, NULL},
                               {NULL, NULL, 0, NULL}};
