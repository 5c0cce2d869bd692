#include "src/vision/results.h"

#include "src/graph/error.h"

#define MOST_LISTED_CLASSES 100

DnnSkeleton *dnn_skeleton_new(int n_points, int n_bones) {
    DnnSkeleton *skeleton = g_atomic_rc_box_new0(DnnSkeleton);
    skeleton->n_points = n_points;
    skeleton->names = g_new0(const char *, n_points);
    skeleton->n_bones = n_bones;
    skeleton->bones = g_new0(DnnBone, n_bones);
    return skeleton;
}

DnnSkeleton *dnn_skeleton_ref(DnnSkeleton *skeleton) {
    return g_atomic_rc_box_acquire(skeleton);
}

static void clear_skeleton(gpointer data) {
    DnnSkeleton *skeleton = data;
    g_free(skeleton->names);
    g_free(skeleton->bones);
}

void dnn_skeleton_unref(DnnSkeleton *skeleton) {
    g_atomic_rc_box_release_full(skeleton, clear_skeleton);
}

DnnObject *dnn_object_new(void) {
    return g_new0(DnnObject, 1);
}

DnnObject *dnn_object_copy(const DnnObject *object) {
    DnnObject *copy = g_memdup2(object, sizeof *object);
    if (object->skeleton) {
        dnn_skeleton_ref(object->skeleton);
        copy->keypoints =
            g_memdup2(object->keypoints, object->skeleton->n_points * sizeof(DnnKeypoint));
    }
    if (object->attributes)
        copy->attributes = g_array_copy(object->attributes);
    if (object->mask)
        dnn_mask_ref(object->mask);
    if (object->zones)
        copy->zones = g_array_copy(object->zones);
    return copy;
}

void dnn_object_free(DnnObject *object) {
    g_clear_pointer(&object->mask, dnn_mask_unref);
    g_clear_pointer(&object->skeleton, dnn_skeleton_unref);
    g_clear_pointer(&object->attributes, g_array_unref);
    g_clear_pointer(&object->zones, g_array_unref);
    g_free(object->keypoints);
    g_free(object);
}

void dnn_object_set_skeleton(DnnObject *object, DnnSkeleton *skeleton) {
    dnn_skeleton_ref(skeleton);
    g_clear_pointer(&object->skeleton, dnn_skeleton_unref);
    g_free(object->keypoints);
    object->skeleton = skeleton;
    object->keypoints = g_new0(DnnKeypoint, skeleton->n_points);
}

void dnn_object_set_attribute(DnnObject *object, const DnnAttribute *attribute) {
    if (!object->attributes)
        object->attributes = g_array_new(FALSE, FALSE, sizeof(DnnAttribute));
    for (guint i = 0; i < object->attributes->len; i++) {
        DnnAttribute *present = &g_array_index(object->attributes, DnnAttribute, i);
        if (present->name == attribute->name) {
            *present = *attribute;
            return;
        }
    }
    g_array_append_vals(object->attributes, attribute, 1);
}

void dnn_object_set_mask(DnnObject *object, DnnMask *mask, DnnBox area) {
    dnn_mask_ref(mask);
    g_clear_pointer(&object->mask, dnn_mask_unref);
    object->mask = mask;
    object->mask_area = area;
}

void dnn_object_set_presence(DnnObject *object, const DnnPresence *presence) {
    if (!object->zones)
        object->zones = g_array_new(FALSE, FALSE, sizeof(DnnPresence));
    for (guint i = 0; i < object->zones->len; i++) {
        DnnPresence *present = &g_array_index(object->zones, DnnPresence, i);
        if (present->zone == presence->zone) {
            *present = *presence;
            return;
        }
    }
    g_array_append_vals(object->zones, presence, 1);
}

guint8 *dnn_object_render_mask(const DnnObject *object) {
    DnnPixelBox box = dnn_box_round(object->box);
    guint8 *pixels = dnn_mask_render(object->mask, object->mask_area, box);
    for (size_t i = 0; i < (size_t)box.width * box.height; i++)
        pixels[i] = pixels[i] >= DNN_MASK_INSIDE ? 255 : 0;
    return pixels;
}

void dnn_object_transform(DnnObject *object, float scale_x, float scale_y, float shift_x,
                          float shift_y) {
    DnnBox *boxes[] = {&object->box, &object->mask_area};
    for (size_t i = 0; i < G_N_ELEMENTS(boxes); i++) {
        DnnBox box = *boxes[i];
        *boxes[i] = (DnnBox){box.x0 * scale_x + shift_x, box.y0 * scale_y + shift_y,
                             box.x1 * scale_x + shift_x, box.y1 * scale_y + shift_y};
    }
    for (int i = 0; object->skeleton && i < object->skeleton->n_points; i++) {
        DnnKeypoint *point = &object->keypoints[i];
        point->x = point->x * scale_x + shift_x;
        point->y = point->y * scale_y + shift_y;
        point->z *= scale_x;
    }
}

static void clear_tensor(gpointer tensor) {
    g_bytes_unref(((DnnRawTensor *)tensor)->values);
}

static void clear_zone(gpointer zone) {
    g_free(((DnnZone *)zone)->points);
}

DnnResults *dnn_results_new(int width, int height, int par_n, int par_d) {
    DnnResults *results = g_new(DnnResults, 1);
    *results = (DnnResults){width,
                            height,
                            par_n,
                            par_d,
                            g_ptr_array_new_with_free_func((GDestroyNotify)dnn_object_free),
                            g_array_new(FALSE, FALSE, sizeof(DnnRawTensor)),
                            g_array_new(FALSE, FALSE, sizeof(DnnZone)),
                            g_array_new(FALSE, FALSE, sizeof(DnnEvent)),
                            NULL};
    g_array_set_clear_func(results->tensors, clear_tensor);
    g_array_set_clear_func(results->zones, clear_zone);
    return results;
}

DnnResults *dnn_results_copy(const DnnResults *results) {
    DnnResults *copy =
        dnn_results_new(results->width, results->height, results->par_n, results->par_d);
    for (guint i = 0; i < results->objects->len; i++)
        g_ptr_array_add(copy->objects, dnn_object_copy(dnn_results_object(results, i)));
    for (guint i = 0; i < results->tensors->len; i++)
        dnn_results_add_tensor(copy, dnn_results_tensor(results, i));
    dnn_results_add_scene(copy, results);
    copy->classes = results->classes ? g_ptr_array_ref(results->classes) : NULL;
    return copy;
}

void dnn_results_free(DnnResults *results) {
    g_ptr_array_unref(results->objects);
    g_array_unref(results->tensors);
    g_array_unref(results->zones);
    g_array_unref(results->events);
    g_clear_pointer(&results->classes, g_ptr_array_unref);
    g_free(results);
}

void dnn_results_add(DnnResults *results, DnnObject *object) {
    guint count = results->objects->len;
    float width = (float)results->width;
    float height = (float)results->height;
    DnnBox box = object->box;
    object->id = count ? dnn_results_object(results, count - 1)->id + 1 : 1;
    object->box = (DnnBox){CLAMP(box.x0, 0, width), CLAMP(box.y0, 0, height),
                           CLAMP(box.x1, 0, width), CLAMP(box.y1, 0, height)};
    g_ptr_array_add(results->objects, object);
}

void dnn_results_add_tensor(DnnResults *results, const DnnRawTensor *tensor) {
    g_bytes_ref(tensor->values);
    g_array_append_vals(results->tensors, tensor, 1);
}

void dnn_results_add_zone(DnnResults *results, const DnnZone *zone) {
    DnnZone copy = *zone;
    copy.points = g_memdup2(zone->points, zone->n_points * sizeof(DnnPoint));
    g_array_append_val(results->zones, copy);
}

void dnn_results_unite_classes(DnnResults *results, GPtrArray *classes) {
    if (classes == results->classes)
        return;
    g_autoptr(GPtrArray) earlier = g_steal_pointer(&results->classes);
    if (!earlier || !classes)
        return;
    results->classes = g_ptr_array_sized_new(earlier->len + classes->len);
    g_ptr_array_extend(results->classes, earlier, NULL, NULL);
    g_ptr_array_extend(results->classes, classes, NULL, NULL);
}

gboolean dnn_results_check_classes(const DnnResults *results, GPtrArray *classes, GError **error) {
    for (guint i = 0; results->classes && i < classes->len; i++) {
        if (g_ptr_array_find(results->classes, classes->pdata[i], NULL))
            continue;
        g_autoptr(GString) known = g_string_new(NULL);
        for (guint k = 0; k < MIN(results->classes->len, MOST_LISTED_CLASSES); k++)
            g_string_append_printf(known, "%s%s", k ? ", " : "",
                                   (char *)results->classes->pdata[k]);
        return dnn_fail(error, DNN_ERROR_INVALID,
                        "no model upstream has the class \"%s\"; the classes are %s%s",
                        (char *)classes->pdata[i], known->str,
                        results->classes->len > MOST_LISTED_CLASSES ? " and more" : "");
    }
    return TRUE;
}

void dnn_results_add_scene(DnnResults *results, const DnnResults *from) {
    for (guint i = 0; i < from->zones->len; i++)
        dnn_results_add_zone(results, dnn_results_zone(from, i));
    g_array_append_vals(results->events, from->events->data, from->events->len);
}

void dnn_results_transform(DnnResults *results, float scale_x, float scale_y, float shift_x,
                           float shift_y) {
    for (guint i = 0; i < results->objects->len; i++)
        dnn_object_transform(dnn_results_object(results, i), scale_x, scale_y, shift_x, shift_y);
    for (guint i = 0; i < results->zones->len; i++) {
        const DnnZone *zone = dnn_results_zone(results, i);
        for (DnnPoint *point = zone->points; point < zone->points + zone->n_points; point++)
            *point = (DnnPoint){point->x * scale_x + shift_x, point->y * scale_y + shift_y};
    }
}

const char *dnn_event_kind_name(DnnEventKind kind) {
    static const char *const names[] = {"enter", "exit", "dwell", "cross"};
    return names[kind];
}
