/* Loads the model that a command names. */
#pragma once

#include "src/import/import.h"

/* The option that settles open dimensions, into a NULL-terminated array of strings. */
#define DNN_SHAPE_OPTION(shapes)                                                                   \
    {                                                                                              \
        "shape", 0, 0, G_OPTION_ARG_STRING_ARRAY, shapes,                                          \
            "An input's shape, in the model's own layout; once for each input", "1x3x368x368"      \
    }

/* `shapes` may be NULL. A malformed one is a G_OPTION_ERROR. */
DnnGraph *dnn_tool_load(const char *path, char **shapes, GError **error);

/* The values of --shape, which may be NULL, as an array to be freed. */
DnnShape *dnn_tool_parse_shapes(char **shapes, int *count, GError **error);
