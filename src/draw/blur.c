#include "src/draw/blur.h"

#include <math.h>

#include "src/graph/error.h"

#define ANY_CLASS "*"

GPtrArray *dnn_blur_parse_classes(const char *list) {
    g_auto(GStrv) names = g_strsplit(list ? list : "", ",", -1);
    g_autoptr(GPtrArray) classes = g_ptr_array_new();
    for (char **name = names; *name; name++)
        if (*g_strstrip(*name))
            g_ptr_array_add(classes, (char *)g_intern_string(*name));
    return classes->len ? g_steal_pointer(&classes) : NULL;
}

static gboolean has(const GPtrArray *labels, const char *label) {
    return g_ptr_array_find((GPtrArray *)labels, label, NULL);
}

gboolean dnn_blur_check_classes(const GPtrArray *classes, const DnnResults *results,
                                GError **error) {
    for (guint i = 0; results->classes && i < classes->len; i++) {
        const char *label = classes->pdata[i];
        if (!g_str_equal(label, ANY_CLASS) && !has(results->classes, label))
            return dnn_fail(error, DNN_ERROR_INVALID, "the model has no class \"%s\"", label);
    }
    return TRUE;
}

static DnnBlurArea area_of(const DnnResults *results, DnnBox box, float margin) {
    float margin_x = margin * (box.x1 - box.x0);
    float margin_y = margin * (box.y1 - box.y0);
    int left = (int)fmaxf(floorf(box.x0 - margin_x), 0);
    int top = (int)fmaxf(floorf(box.y0 - margin_y), 0);
    int right = (int)fminf(ceilf(box.x1 + margin_x), (float)results->width);
    int bottom = (int)fminf(ceilf(box.y1 + margin_y), (float)results->height);
    return (DnnBlurArea){left, top, right - left, bottom - top};
}

static int larger_first(const void *a, const void *b) {
    const DnnBlurArea *first = a;
    const DnnBlurArea *second = b;
    return second->width * second->height - first->width * first->height;
}

void dnn_blur_find_areas(const GPtrArray *classes, const DnnResults *results, float margin,
                         GArray *areas) {
    gboolean any = has(classes, g_intern_string(ANY_CLASS));
    for (guint i = 0; i < results->objects->len; i++) {
        const DnnObject *object = dnn_results_object(results, i);
        DnnBlurArea area = area_of(results, object->box, margin);
        if ((any || has(classes, object->label)) && area.width > 0 && area.height > 0)
            g_array_append_val(areas, area);
    }
    /* The first shows where they overlap, and small cells would bring back detail of a large
     * object. */
    g_array_sort(areas, larger_first);
}
