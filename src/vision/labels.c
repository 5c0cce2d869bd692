#include "src/vision/labels.h"

#include "src/vision/text.h"

GPtrArray *dnn_labels_read(const char *path, GError **error) {
    g_autofree char *text = dnn_text_read(path, error);
    if (!text)
        return NULL;
    g_auto(GStrv) lines = g_regex_split_simple("\r\n|\r|\n", g_strchomp(text), 0, 0);
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    for (guint i = 0; lines[i]; i++) {
        if (dnn_text_has_control(g_strstrip(g_strdelimit(lines[i], "\t", ' ')))) {
            g_set_error(error, DNN_ERROR, DNN_ERROR_INVALID,
                        "%s:%u: a label may hold no control character", path, i + 1);
            return NULL;
        }
        g_ptr_array_add(labels, (char *)g_intern_string(lines[i]));
    }
    return g_steal_pointer(&labels);
}

const char *dnn_labels_get(const GPtrArray *labels, int id) {
    const char *label = labels && (guint)id < labels->len ? g_ptr_array_index(labels, id) : "";
    if (*label)
        return label;
    char number[16];
    g_snprintf(number, sizeof number, "%d", id);
    return g_intern_string(number);
}
