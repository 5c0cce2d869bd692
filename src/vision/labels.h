/* Class names: arrays of interned strings. */
#pragma once

#include "src/graph/error.h"

#define DNN_MAX_CLASSES 65536

/* One label a line. Blank lines at the end are dropped; any other keeps its number. */
GPtrArray *dnn_labels_read(const char *path, GError **error);

/* The label of a class, or its number where there is none. `labels` may be NULL. */
const char *dnn_labels_get(const GPtrArray *labels, int id);
