#include "src/model/labels.h"

#include <stdbool.h>
#include <string.h>

#include "src/base/text.h"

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

static GPtrArray *split(const char *path, char *text, bool trims, GError **error) {
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    for (char *rest = trims ? g_strchomp(text) : text; rest[strspn(rest, "\r\n")];) {
        char *line = take_line(&rest);
        if (trims)
            g_strstrip(g_strdelimit(line, "\t", ' '));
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

GPtrArray *dnn_labels_read(const char *path, GError **error) {
    g_autofree char *text = dnn_text_read(path, error);
    return text ? split(path, text, true, error) : NULL;
}

GPtrArray *dnn_labels_parse_characters(const char *name, const char *text, GError **error) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GPtrArray *characters = split(name, valid, false, error);
    for (guint i = 0; characters && i < characters->len; i++) {
        g_autofree char *bare = g_strstrip(g_strdup(characters->pdata[i]));
        characters->pdata[i] = (char *)g_intern_string(*bare ? bare : " ");
    }
    return characters;
}

const char *dnn_labels_get(const GPtrArray *labels, int id) {
    const char *label = labels && (guint)id < labels->len ? g_ptr_array_index(labels, id) : "";
    if (*label)
        return label;
    char number[16];
    g_snprintf(number, sizeof number, "%d", id);
    return g_intern_string(number);
}

/* The labels at their numbers, with empty ones between; NULL unless the numbers rise from 0 or 1.
 */
static GPtrArray *place_by_number(const GPtrArray *lines) {
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    for (guint i = 0; i < lines->len; i++) {
        const char *line = lines->pdata[i];
        if (!*line)
            continue;
        int number = 0;
        const char *label = dnn_label_after_number(line, &number);
        if (!label || number < (int)labels->len || number >= DNN_MAX_CLASSES ||
            (!labels->len && number > 1))
            return NULL;
        while ((int)labels->len < number)
            g_ptr_array_add(labels, (char *)g_intern_static_string(""));
        g_ptr_array_add(labels, (char *)g_intern_string(label));
    }
    return g_steal_pointer(&labels);
}

/* Such as "1 euro" and "2 euro", where the number is all that tells them apart. */
static bool are_quantities(const GPtrArray *labels) {
    int count = 0;
    for (guint i = 0; i < labels->len; i++) {
        if (*(const char *)labels->pdata[i] && labels->pdata[i] != labels->pdata[labels->len - 1])
            return false;
        count += *(const char *)labels->pdata[i] != '\0';
    }
    return count > 1;
}

GPtrArray *dnn_labels_by_number(const GPtrArray *lines, int n_classes, int background) {
    g_autoptr(GPtrArray) labels = place_by_number(lines);
    if (!labels || are_quantities(labels))
        return NULL;
    bool starts_at_1 = !*(const char *)labels->pdata[0];
    if (background >= 0 && background < (int)labels->len &&
        (starts_at_1 || (n_classes && (int)labels->len > n_classes)))
        g_ptr_array_remove_index(labels, background);
    if (n_classes && (int)labels->len > n_classes)
        return NULL;
    while ((int)labels->len < n_classes)
        g_ptr_array_add(labels, (char *)g_intern_static_string(""));
    return g_steal_pointer(&labels);
}
