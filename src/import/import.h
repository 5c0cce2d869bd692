/* Reads a model file into an optimised graph. */
#pragma once

#include "src/graph/graph.h"

typedef struct {
    /* The shapes of the first inputs, in the model's own layout, to settle open dimensions. */
    const DnnShape *shapes;
    int n_shapes;
    /* The same for an image input whose layout the caller does not know; 0: not given. */
    int width, height;
    /* Optional: dense values for each of `shapes`. An input that an operator needs as a constant,
     * such as a filter or a new shape, is then fixed to them. */
    const float *const *values;
    /* A Caffe model's .prototxt; NULL: the one of the same name. */
    const char *definition;
} DnnImportOptions;

/* `options` may be NULL. An open batch dimension that nothing settles becomes 1. An error names
 * the file and the cause; for unsupported operators it lists them all. */
DnnGraph *dnn_import(const char *path, const DnnImportOptions *options, GError **error);

/* The operators that a format ("ONNX", "TFLite" or "Caffe") may use, as static strings in
 * alphabetical order. */
GList *dnn_import_list_operators(const char *format);
