/* Light for moving objects. */
#include "binding.h"

PyMethodDef probe_methods[] = {{NULL, NULL, 0, NULL}};
