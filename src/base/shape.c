#include "src/base/shape.h"

#include <string.h>

#include "src/base/error.h"
#include "src/base/limits.h"

gboolean dnn_shape_equal(const DnnShape *a, const DnnShape *b) {
    return a->rank == b->rank && memcmp(a->dims, b->dims, a->rank * sizeof *a->dims) == 0;
}

gboolean dnn_shape_check(const DnnShape *shape, GError **error) {
    if (shape->rank < 0 || shape->rank > DNN_MAX_RANK)
        return dnn_fail(error, DNN_ERROR_LIMIT, "a tensor has %d axes; the limit is %d",
                        shape->rank, DNN_MAX_RANK);
    /* An empty axis counts as 1, so that the product of any of the axes is within the limit. */
    gint64 count = 1;
    for (int i = 0; i < shape->rank; i++) {
        if (shape->dims[i] < 0)
            return dnn_fail(error, DNN_ERROR_INVALID, "axis %d of a tensor has size %d", i,
                            shape->dims[i]);
        count *= MAX(shape->dims[i], 1);
        if (count > DNN_MAX_ELEMENTS) {
            g_autofree char *text = dnn_shape_to_string(shape);
            return dnn_fail(error, DNN_ERROR_LIMIT,
                            "a tensor of %s is past the limit of %d elements", text,
                            DNN_MAX_ELEMENTS);
        }
    }
    return TRUE;
}

char *dnn_shape_to_string(const DnnShape *shape) {
    GString *text = g_string_new(shape->rank ? "" : "scalar");
    for (int i = 0; i < shape->rank; i++)
        g_string_append_printf(text, i ? "x%d" : "%d", shape->dims[i]);
    return g_string_free(text, FALSE);
}
