#include "src/draw/blur.h"

#include <math.h>

#include "src/vision/classes.h"

GPtrArray *dnn_blur_parse_classes(const char *list) {
    g_autoptr(GPtrArray) classes = dnn_classes_parse(list ? list : "");
    if (g_ptr_array_find(classes, g_intern_string("*"), NULL))
        return g_ptr_array_new();
    return classes->len ? g_steal_pointer(&classes) : NULL;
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

void dnn_blur_find_areas(GPtrArray *classes, const DnnResults *results, float margin,
                         GArray *areas) {
    for (guint i = 0; i < results->objects->len; i++) {
        const DnnObject *object = dnn_results_object(results, i);
        DnnBlurArea area = area_of(results, object->box, margin);
        gboolean chosen = !classes->len || g_ptr_array_find(classes, object->label, NULL);
        if (chosen && area.width > 0 && area.height > 0)
            g_array_append_val(areas, area);
    }
    /* The first shows where they overlap, and small cells would bring back detail of a large
     * object. */
    g_array_sort(areas, larger_first);
}
