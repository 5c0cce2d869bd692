/* Reads a model file into an optimised graph. */
#pragma once

#include "src/graph/graph.h"

typedef struct {
    /* The shapes of the first inputs, in the model's own layout, to settle open dimensions. */
    const DnnShape *shapes;
    int n_shapes;
    /* The same for an image input whose layout the caller does not know; 0: not given. */
    int width, height;
} DnnImportOptions;

/* `options` may be NULL. An open batch dimension that nothing settles becomes 1. An error names
 * the file and the cause; for unsupported operators it lists them all. */
DnnGraph *dnn_import(const char *path, const DnnImportOptions *options, GError **error);
