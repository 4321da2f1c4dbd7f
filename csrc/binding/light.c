/* Light terms: tracing them, sharing out their rays, and blurring them. */
#include "light.h"

#include "../blur.h"
#include "../bounce.h"
#include "../budget.h"
#include "../direct.h"

/* A number of rays for each block of texels; those of [begin, end) must be at least `least`. */
static const int32_t *ray_counts(PyObject *rays, const lm_texels *tx, int least, int begin,
                                 int end) {
    const int32_t *counts = ARRAY(rays, INT32, READ, (tx->count + LM_LANES - 1) / LM_LANES);
    check_blocks(begin, end, tx->count);
    if (!PyErr_Occurred())
        check_indices("rays", counts + begin, end - begin, least, LM_MOST_RAYS + 1);
    return counts;
}

/* From a tuple of the total, the layers and the leans. */
static lm_outputs outputs_for(PyObject *tuple, const lm_texels *tx, const lm_lights *lights) {
    PyObject *term, *layers, *leans;
    lm_outputs out = {};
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
        return nullptr;
    const lm_texels *tx = handle_data(texels, "texels");
    if (!tx)
        return nullptr;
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
    return PyErr_Occurred() ? nullptr : Py_NewRef(Py_None);
}

static PyObject *budget(PyObject *self, PyObject *args) {
    PyObject *texels, *first, *second, *noisy, *room, *needs;
    lm_budget_settings s;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OOOOO(ffff)Oii", &texels, &first, &second, &noisy, &room,
                          &s.middle, &s.tried, &s.least_pooled, &s.most_pooled, &needs, &begin,
                          &end))
        return nullptr;
    const lm_texels *tx = handle_data(texels, "texels");
    if (!tx)
        return nullptr;
    const lm_term *terms[3] = {ARRAY(first, FLOAT32, READ, tx->count, 4),
                               ARRAY(second, FLOAT32, READ, tx->count, 4),
                               ARRAY(noisy, FLOAT32, READ, tx->count, 4)};
    const float *rooms = ARRAY(room, FLOAT32, READ, tx->count);
    float *out = ARRAY(needs, FLOAT32, WRITTEN, (tx->count + LM_LANES - 1) / LM_LANES);
    check_blocks(begin, end, tx->count);
    if (PyErr_Occurred())
        return nullptr;
    WITHOUT_GIL(lm_budget(tx, terms[0], terms[1], terms[2], rooms, &s, begin, end, out));
    Py_RETURN_NONE;
}

static PyObject *bounce(PyObject *self, PyObject *args) {
    PyObject *exitance, *lights, *rays, *coarse, *found, *bounced, *unoccluded;
    lm_gather_settings s;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OOO&OOOOOii", &exitance, &lights, read_gather_settings, &s, &rays,
                          &coarse, &found, &bounced, &unoccluded, &begin, &end))
        return nullptr;
    const lm_exitance *e = handle_data(exitance, "exitance");
    if (!e)
        return nullptr;
    const lm_texels *tx = e->texels;
    const lm_lights *l = lights_like(e, lights);
    const lm_term *in = ARRAY(coarse, FLOAT32, READ, tx->count, 4);
    lm_outputs first = outputs_for(found, tx, l), second = outputs_for(bounced, tx, l);
    float *third = ARRAY(unoccluded, FLOAT32, WRITTEN, tx->count);
    const int32_t *counts = ray_counts(rays, tx, 1, begin, end);
    if (PyErr_Occurred())
        return nullptr;
    lm_status status;
    WITHOUT_GIL(status = lm_bounce(e, l, &s, counts, in, begin, end, &first, &second, third));
    return failed(status) ? nullptr : Py_NewRef(Py_None);
}

static PyObject *blur(PyObject *self, PyObject *args) {
    PyObject *links, *room, *term, *blurred;
    lm_blur_settings s;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OO(iffff)OOii", &links, &room, &s.axis, &s.strength, &s.tolerance,
                          &s.least_room, &s.decay, &term, &blurred, &begin, &end))
        return nullptr;
    int32_t count = extent(links, 0);
    const lm_link *neighbours = ARRAY(links, UINT32, READ, count, 4);
    const lm_term *in = ARRAY(term, FLOAT32, READ, count, 4);
    lm_term *out = ARRAY(blurred, FLOAT32, WRITTEN, count, 4);
    const float *rooms = ARRAY(room, FLOAT32, READ, count);
    check_between("axis", s.axis, 0, 2);
    check_links(neighbours, count, begin, end);
    if (PyErr_Occurred())
        return nullptr;
    WITHOUT_GIL(lm_blur(neighbours, rooms, in, &s, count, begin, end, out));
    Py_RETURN_NONE;
}

PyMethodDef light_methods[] = {{"direct", direct, METH_VARARGS, nullptr},
                               {"budget", budget, METH_VARARGS, nullptr},
                               {"bounce", bounce, METH_VARARGS, nullptr},
                               {"blur", blur, METH_VARARGS, nullptr},
                               {}};
