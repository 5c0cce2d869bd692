/* NumPy's .npy files. */
#pragma once

#include "src/graph/graph.h"

/* Returns the values as floats in row order, to be freed. */
float *dnn_npy_read(const char *path, DnnShape *shape, GError **error);

/* Writes an output in its port's shape and type, quantised again if the port is. */
gboolean dnn_npy_write(const char *path, const DnnPort *port, const float *values, GError **error);
