/* light.h: arguments that the bindings of several light kernels take. */
#pragma once
#include "binding.h"

#include "../exitance.h"
#include "../gather.h"

static inline const lm_lights *lights_for(const lm_texels *tx, PyObject *lights) {
    const lm_lights *l = handle_data(lights, "lights");
    if (l)
        check_same(l->scene, tx->scene);
    return l;
}

/* An "O&" converter. */
static inline int read_gather_settings(PyObject *tuple, void *address) {
    lm_gather_settings *s = address;
    return PyArg_Parse(tuple, "(iffI)", &s->bounces, &s->ratio, &s->ao_distance, &s->seed);
}

/* An array of `layers` items of `width` floats for each of `count`; nullptr without layers. */
static inline void *layered(PyObject *array, int flags, int32_t count, int layers, int width) {
    return layers ? ARRAY(array, FLOAT32, flags, count, layers, width) : nullptr;
}

static inline const lm_lights *lights_like(const lm_exitance *e, PyObject *lights) {
    const lm_lights *l = e ? lights_for(e->texels, lights) : nullptr;
    if (l)
        check_between("the lights' layers", l->layers.count, e->layer_count, e->layer_count + 1);
    return l;
}
