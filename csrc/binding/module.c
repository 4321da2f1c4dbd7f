/* The module, and the capsules through which Python holds C structures. */
#define LM_IMPORTS_NUMPY
#include "binding.h"

typedef struct {
    void *data;
    void (*release)(void *);
    PyObject *borrowed;
} handle;

static void destroy_handle(PyObject *capsule) {
    handle *h = PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule));
    h->release(h->data);
    Py_DECREF(h->borrowed);
    free(h->data);
    free(h);
}

PyObject *new_handle(const char *kind, size_t size, void (*release)(void *), PyObject *borrowed,
                     void **data) {
    if (PyErr_Occurred())
        return nullptr;
    handle *h = malloc(sizeof *h);
    *data = calloc(1, size);
    PyObject *capsule = h && *data ? PyCapsule_New(h, kind, destroy_handle) : nullptr;
    if (!capsule) {
        free(h);
        free(*data);
        return PyErr_NoMemory();
    }
    *h = (handle){*data, release, Py_NewRef(borrowed)};
    return capsule;
}

void *handle_data(PyObject *object, const char *kind) {
    if (!PyErr_Occurred() && !PyCapsule_IsValid(object, kind))
        PyErr_Format(PyExc_TypeError, "expected a handle made by %s()", kind);
    return PyErr_Occurred() ? nullptr : ((handle *)PyCapsule_GetPointer(object, kind))->data;
}

PyObject *handle_or_null(PyObject *capsule) {
    if (!PyErr_Occurred())
        return capsule;
    Py_XDECREF(capsule);
    return nullptr;
}

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "lmbake._core",
                                 .m_doc = "The kernels of lmbake."};

PyMODINIT_FUNC PyInit__core() { // NOLINT(misc-use-internal-linkage)
    import_array();
    PyMethodDef *tables[] = {scene_methods, layout_methods,     texels_methods, light_methods,
                             cache_methods, exitance_methods,   image_methods,  encoding_methods,
                             probe_methods, directional_methods};
    PyObject *module = PyModule_Create(&definition);
    for (size_t i = 0; module && i < sizeof tables / sizeof *tables; i++)
        if (PyModule_AddFunctions(module, tables[i]) < 0)
            Py_CLEAR(module);
    if (module && PyModule_AddIntConstant(module, "LANES", LM_LANES) < 0)
        Py_CLEAR(module);
    return module;
}
