#include "apps/dnntool/model.h"

static gboolean parse_shape(const char *text, DnnShape *shape, GError **error) {
    g_auto(GStrv) parts = g_strsplit_set(text, "xX,", -1);
    shape->rank = (int)g_strv_length(parts);
    gboolean valid = shape->rank > 0 && shape->rank <= DNN_MAX_RANK;
    for (int i = 0; i < shape->rank && valid; i++) {
        gint64 size = 0;
        valid = g_ascii_string_to_signed(parts[i], 10, 1, G_MAXINT, &size, NULL);
        shape->dims[i] = (int)size;
    }
    if (!valid)
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "--shape is '%s'; expected up to %d sizes, as in 1x3x368x368", text,
                    DNN_MAX_RANK);
    return valid;
}

DnnShape *dnn_tool_parse_shapes(char **shapes, int *count, GError **error) {
    *count = shapes ? (int)g_strv_length(shapes) : 0;
    g_autofree DnnShape *parsed = g_new0(DnnShape, *count + 1);
    for (int i = 0; i < *count; i++)
        if (!parse_shape(shapes[i], &parsed[i], error))
            return NULL;
    return g_steal_pointer(&parsed);
}

DnnGraph *dnn_tool_load(const char *path, char **shapes, GError **error) {
    int count = 0;
    g_autofree DnnShape *parsed = dnn_tool_parse_shapes(shapes, &count, error);
    if (!parsed)
        return NULL;
    return dnn_import(path, &(DnnImportOptions){.shapes = parsed, .n_shapes = count}, error);
}
