#include "src/vision/labels.h"

#include <string.h>

#include "src/vision/text.h"

/* Ends the line at `*rest` with a zero, and moves on to the next. */
static char *take_line(char **rest) {
    char *line = *rest, *end = line + strcspn(line, "\r\n");
    *rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    *end = '\0';
    return line;
}

static gboolean check_label(const char *path, const char *label, guint line, GError **error) {
    if (line > DNN_MAX_CLASSES)
        return dnn_fail(error, DNN_ERROR_LIMIT, "%s: past the limit of %d labels", path,
                        DNN_MAX_CLASSES);
    return !dnn_text_has_control(label) ||
           dnn_fail(error, DNN_ERROR_INVALID, "%s:%u: a label may hold no control character", path,
                    line);
}

GPtrArray *dnn_labels_read(const char *path, GError **error) {
    g_autofree char *text = dnn_text_read(path, error);
    if (!text)
        return NULL;
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    for (char *rest = g_strchomp(text); *rest;) {
        char *line = g_strstrip(g_strdelimit(take_line(&rest), "\t", ' '));
        if (!check_label(path, line, labels->len + 1, error))
            return NULL;
        g_ptr_array_add(labels, (char *)g_intern_string(line));
    }
    if (labels->len)
        return g_steal_pointer(&labels);
    g_set_error(error, DNN_ERROR, DNN_ERROR_INVALID,
                "%s: the file is empty; expected a label a line", path);
    return NULL;
}

const char *dnn_labels_get(const GPtrArray *labels, int id) {
    const char *label = labels && (guint)id < labels->len ? g_ptr_array_index(labels, id) : "";
    if (*label)
        return label;
    char number[16];
    g_snprintf(number, sizeof number, "%d", id);
    return g_intern_string(number);
}
