/* Scenes, their lights, and plain queries of them. */
#include "binding.h"

#include "../lights.h"
#include "../survey.h"

typedef struct {
    lm_scene scene; /* first: other files read the handle as a scene */
    lm_material *materials;
    lm_texture *textures;
} scene_holder;

static void release_scene(void *data) {
    scene_holder *holder = data;
    lm_scene_release(&holder->scene);
    free(holder->materials);
    free(holder->textures);
}

void read_texture(PyObject *item, lm_texture *t) {
    PyObject *pixels;
    if (!PyArg_Parse(item, "(Oii)", &pixels, &t->wrap_u, &t->wrap_v))
        return;
    t->height = extent(pixels, 0);
    t->width = extent(pixels, 1);
    t->pixels = ARRAY(pixels, UINT8, READ, t->height, t->width, 4);
    check_between("a texture's side", mini(t->width, t->height), 1, MAX_SIDE);
}

static void read_material(PyObject *item, lm_material *m, Py_ssize_t textures) {
    if (!PyArg_Parse(item, "((fff)f(fff)ffi(iii)pp)", &m->color.x, &m->color.y, &m->color.z,
                     &m->alpha, &m->emission.x, &m->emission.y, &m->emission.z, &m->transmission,
                     &m->alpha_cutoff, &m->alpha_mode, &m->color_texture, &m->emission_texture,
                     &m->transmission_texture, &m->two_sided, &m->unlit))
        return;
    float numbers[] = {m->color.x,    m->color.y,      m->color.z,
                       m->alpha,      m->emission.x,   m->emission.y,
                       m->emission.z, m->transmission, 1 - m->transmission};
    check_finite("a material", numbers, sizeof numbers / sizeof *numbers, 0);
    check_indices("a material's texture",
                  (int32_t[]){m->color_texture, m->emission_texture, m->transmission_texture}, 3,
                  -1, textures);
}

static PyObject *scene(PyObject *self, PyObject *args) {
    PyObject *positions, *normals, *uvs, *emission_uvs, *colors, *triangles, *material_ids,
        *materials, *textures;
    int threads;
    if (!PyArg_ParseTuple(args, "OOOOOOOO!O!i", &positions, &normals, &uvs, &emission_uvs, &colors,
                          &triangles, &material_ids, &PyTuple_Type, &materials, &PyTuple_Type,
                          &textures, &threads))
        return nullptr;
    scene_holder *holder;
    PyObject *handle = new_handle("scene", sizeof *holder, release_scene, args, (void **)&holder);
    if (!handle)
        return nullptr;
    lm_scene *s = &holder->scene;
    Py_ssize_t material_count = PyTuple_Size(materials), texture_count = PyTuple_Size(textures);
    s->materials = holder->materials = lm_alloc(material_count, sizeof(lm_material));
    s->textures = holder->textures = lm_alloc(texture_count, sizeof(lm_texture));
    if (!s->materials || !s->textures)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; holder->textures && i < texture_count && !PyErr_Occurred(); i++)
        read_texture(PyTuple_GetItem(textures, i), &holder->textures[i]);
    for (Py_ssize_t i = 0; holder->materials && i < material_count && !PyErr_Occurred(); i++)
        read_material(PyTuple_GetItem(materials, i), &holder->materials[i], texture_count);
    int32_t vertices = s->vertex_count = extent(positions, 0);
    int32_t count = s->triangle_count = extent(triangles, 0);
    s->positions = ARRAY(positions, FLOAT32, FINITE, vertices, 3);
    s->normals = ARRAY(normals, FLOAT32, FINITE, vertices, 3);
    s->uvs = ARRAY(uvs, FLOAT32, FINITE | OR_NONE, vertices, 2);
    s->emission_uvs = ARRAY(emission_uvs, FLOAT32, FINITE | OR_NONE, vertices, 2);
    s->colors = ARRAY(colors, FLOAT32, FINITE | OR_NONE, vertices, 4);
    s->corners = ARRAY(triangles, INT32, READ, count, 3);
    s->material_ids = ARRAY(material_ids, INT32, READ, count);
    check_indices("triangles", s->corners, 3 * (size_t)count, 0, vertices);
    check_indices("material_ids", s->material_ids, count, 0, material_count);
    check_between("threads", threads, 1, 1 << 16);
    if (!PyErr_Occurred()) {
        lm_status status;
        WITHOUT_GIL(status = lm_scene_build(s, threads));
        failed(status);
    }
    return handle_or_null(handle);
}

void release_lights(void *data) {
    lm_lights_release(data);
}

static void read_lamp(PyObject *item, lm_lamp *l, int layers) {
    if (!PyArg_Parse(item, "(p(fff)(fff)(fff)fffffipi)", &l->sun, &l->position.x, &l->position.y,
                     &l->position.z, &l->direction.x, &l->direction.y, &l->direction.z,
                     &l->intensity.x, &l->intensity.y, &l->intensity.z, &l->radius, &l->range,
                     &l->decay, &l->cos_inner, &l->cos_outer, &l->falloff, &l->live, &l->layer))
        return;
    float sizes[] = {length(l->position),
                     length(l->direction),
                     l->intensity.x,
                     l->intensity.y,
                     l->intensity.z,
                     l->radius,
                     l->range,
                     l->decay,
                     fabsf(l->cos_inner - l->cos_outer)};
    check_finite("a lamp", sizes, sizeof sizes / sizeof *sizes, 0);
    check_between("a lamp's layer", l->layer, 0, maxi(layers, 1));
    l->direction = unit_or(l->direction, (vec3){0, -1, 0});
}

static PyObject *lights(PyObject *self, PyObject *args) {
    PyObject *scene, *lamps, *sky, *triangle_layers;
    lm_layers layers = {};
    if (!PyArg_ParseTuple(args, "OO!O(iiO)", &scene, &PyTuple_Type, &lamps, &sky, &layers.count,
                          &layers.sky, &triangle_layers))
        return nullptr;
    const lm_scene *s = handle_data(scene, "scene");
    if (!s)
        return nullptr;
    check_between("layers", layers.count, 0, LM_MOST_LAYERS + 1);
    check_between("the sky's layer", layers.sky, 0, maxi(layers.count, 1));
    if (layers.count) {
        layers.triangles = ARRAY(triangle_layers, INT32, READ, s->triangle_count);
        check_indices("triangle_layers", layers.triangles, s->triangle_count, 0, layers.count);
    }
    int32_t height = extent(sky, 0), width = extent(sky, 1), count = (int32_t)PyTuple_Size(lamps);
    const vec3 *radiance = ARRAY(sky, FLOAT32, READ, height, width, 3);
    check_indices("the sky's side", (int32_t[]){width, height}, 2, 1, MAX_SIDE);
    check_finite("sky", (const float *)radiance, (size_t)3 * width * height, 0);
    lm_lamp *list = lm_alloc(count, sizeof *list);
    if (!list)
        return PyErr_NoMemory();
    for (int32_t i = 0; i < count && !PyErr_Occurred(); i++)
        read_lamp(PyTuple_GetItem(lamps, i), &list[i], layers.count);
    lm_lights *made;
    PyObject *handle = new_handle("lights", sizeof *made, release_lights, args, (void **)&made);
    if (handle) {
        made->layers = layers;
        lm_status status;
        WITHOUT_GIL(status = lm_lights_build(s, list, count, made));
        if (status == LM_OK)
            WITHOUT_GIL(status = lm_sky_build(radiance, width, height, &made->sky));
        failed(status);
    }
    free(list);
    if (!handle_or_null(handle))
        return nullptr;
    return Py_BuildValue("NN", handle, PyBool_FromLong(made->tree.count || made->sky.peak_count));
}

static PyObject *cast(PyObject *self, PyObject *args) {
    PyObject *scene, *origins, *directions, *triangles, *distances;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OOOOOii", &scene, &origins, &directions, &triangles, &distances,
                          &begin, &end))
        return nullptr;
    const lm_scene *s = handle_data(scene, "scene");
    int32_t count = extent(origins, 0);
    const vec3 *from = ARRAY(origins, FLOAT32, READ, count, 3);
    const vec3 *along = ARRAY(directions, FLOAT32, READ, count, 3);
    int32_t *hit = ARRAY(triangles, INT32, WRITTEN, count);
    float *distance = ARRAY(distances, FLOAT32, WRITTEN, count);
    check_range(begin, end, count);
    if (PyErr_Occurred())
        return nullptr;
    check_finite("origins", (const float *)(from + begin), 3 * (size_t)(end - begin), -MAX_VALUE);
    check_finite("directions", (const float *)(along + begin), 3 * (size_t)(end - begin), -2);
    if (PyErr_Occurred())
        return nullptr;
    WITHOUT_GIL(lm_survey_cast(s, from, along, begin, end, hit, distance));
    Py_RETURN_NONE;
}

static PyObject *survey(PyObject *self, PyObject *args) {
    PyObject *scene, *flags;
    int begin, end;
    if (!PyArg_ParseTuple(args, "OOii", &scene, &flags, &begin, &end))
        return nullptr;
    const lm_scene *s = handle_data(scene, "scene");
    if (!s)
        return nullptr;
    uint8_t *out = ARRAY(flags, UINT8, WRITTEN, s->triangle_count);
    check_range(begin, end, s->triangle_count);
    if (PyErr_Occurred())
        return nullptr;
    WITHOUT_GIL(lm_survey(s, begin, end, out));
    Py_RETURN_NONE;
}

PyMethodDef scene_methods[] = {{"scene", scene, METH_VARARGS, nullptr},
                               {"lights", lights, METH_VARARGS, nullptr},
                               {"cast", cast, METH_VARARGS, nullptr},
                               {"survey", survey, METH_VARARGS, nullptr},
                               {}};
