#include "src/results/results.h"

#include <math.h>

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
    dnn_object_warp(object, (const float[2][3]){{scale_x, 0, shift_x}, {0, scale_y, shift_y}},
                    scale_x);
}

void dnn_object_warp(DnnObject *object, const float matrix[2][3], float depth_scale) {
    object->box = dnn_box_warp(object->box, matrix);
    for (int i = 0; object->skeleton && i < object->skeleton->n_points; i++) {
        DnnKeypoint *point = &object->keypoints[i];
        DnnPoint moved = dnn_point_warp((DnnPoint){point->x, point->y}, matrix);
        *point = (DnnKeypoint){moved.x, moved.y, point->z * depth_scale, point->confidence};
    }
    DnnBox area = object->mask_area;
    object->mask_area = dnn_box_warp(area, matrix);
    if (object->mask) {
        g_autoptr(DnnMask) mask = dnn_mask_warp(object->mask, &area, matrix);
        dnn_object_set_mask(object, mask, object->mask_area);
    }
}

/* z is in the unit of x, which a transposition makes the pixel's other side. */
static float depth_scale_of(DnnOrientation orientation, float aspect) {
    return orientation & DNN_TRANSPOSE ? aspect : 1;
}

void dnn_object_turn(DnnObject *object, DnnOrientation orientation, int width, int height,
                     float aspect) {
    float matrix[2][3];
    dnn_orientation_matrix(orientation, width, height, matrix);
    dnn_object_warp(object, matrix, depth_scale_of(orientation, aspect));
}

static void clear_tensor(gpointer tensor) {
    g_bytes_unref(((DnnRawTensor *)tensor)->values);
}

static void clear_zone(gpointer zone) {
    g_free(((DnnZone *)zone)->points);
}

static void clear_mark(gpointer mark) {
    dnn_ledger_unref(((DnnLedgerMark *)mark)->ledger);
}

static GArray *new_array(guint element_size, GDestroyNotify clear) {
    GArray *array = g_array_new(FALSE, FALSE, element_size);
    g_array_set_clear_func(array, clear);
    return array;
}

DnnBox dnn_keypoint_bounds(const DnnObject *object, int count) {
    float best = 0;
    for (int i = 0; i < count; i++)
        best = fmaxf(best, object->keypoints[i].confidence);
    DnnBox bounds = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    for (const DnnKeypoint *point = object->keypoints; point < object->keypoints + count; point++)
        if (point->confidence >= best / 2)
            bounds = (DnnBox){fminf(bounds.x0, point->x), fminf(bounds.y0, point->y),
                              fmaxf(bounds.x1, point->x), fmaxf(bounds.y1, point->y)};
    return bounds;
}

DnnResults *dnn_results_new(int width, int height, int par_n, int par_d) {
    DnnResults *results = g_new(DnnResults, 1);
    *results =
        (DnnResults){.width = width,
                     .height = height,
                     .par_n = par_n,
                     .par_d = par_d,
                     .objects = g_ptr_array_new_with_free_func((GDestroyNotify)dnn_object_free),
                     .tensors = new_array(sizeof(DnnRawTensor), clear_tensor),
                     .zones = new_array(sizeof(DnnZone), clear_zone),
                     .events = new_array(sizeof(DnnEvent), NULL),
                     .marks = new_array(sizeof(DnnLedgerMark), clear_mark)};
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
    copy->classes = results->classes ? g_array_ref(results->classes) : NULL;
    copy->orientation = results->orientation;
    copy->doubts = results->doubts;
    copy->guessed_area = results->guessed_area;
    return copy;
}

void dnn_results_free(DnnResults *results) {
    g_ptr_array_unref(results->objects);
    g_array_unref(results->tensors);
    g_array_unref(results->zones);
    g_array_unref(results->events);
    g_array_unref(results->marks);
    g_clear_pointer(&results->classes, g_array_unref);
    g_free(results);
}

static void clip(const DnnResults *results, DnnObject *object) {
    object->box = dnn_box_clip(object->box, results->width, results->height);
}

void dnn_results_clip(DnnResults *results) {
    for (guint i = 0; i < results->objects->len; i++)
        clip(results, dnn_results_object(results, i));
}

void dnn_results_add(DnnResults *results, DnnObject *object) {
    guint count = results->objects->len;
    object->id = count ? dnn_results_object(results, count - 1)->id + 1 : 1;
    clip(results, object);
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

void dnn_results_unite_classes(DnnResults *results, GArray *classes) {
    if (classes == results->classes)
        return;
    g_autoptr(GArray) earlier = g_steal_pointer(&results->classes);
    if (earlier && classes)
        results->classes = g_array_append_vals(g_array_copy(earlier), classes->data, classes->len);
}

void dnn_results_add_scene(DnnResults *results, const DnnResults *from) {
    for (guint i = 0; i < from->zones->len; i++)
        dnn_results_add_zone(results, dnn_results_zone(from, i));
    g_array_append_vals(results->events, from->events->data, from->events->len);
    g_array_append_vals(results->marks, from->marks->data, from->marks->len);
    for (guint i = 0; i < from->marks->len; i++)
        dnn_ledger_ref(g_array_index(from->marks, DnnLedgerMark, i).ledger);
}

void dnn_results_transform(DnnResults *results, float scale_x, float scale_y, float shift_x,
                           float shift_y) {
    dnn_results_warp(results, (const float[2][3]){{scale_x, 0, shift_x}, {0, scale_y, shift_y}},
                     scale_x);
}

/* A mirror swaps a line's left and right, and taking its points backward swaps them again. */
static void warp_zone(const DnnZone *zone, const float matrix[2][3]) {
    bool mirrors = matrix[0][0] * matrix[1][1] < matrix[0][1] * matrix[1][0];
    for (int i = 0, j = zone->n_points - 1; i <= j; i++, j--) {
        DnnPoint first = dnn_point_warp(zone->points[i], matrix);
        DnnPoint last = dnn_point_warp(zone->points[j], matrix);
        zone->points[i] = mirrors ? last : first;
        zone->points[j] = mirrors ? first : last;
    }
}

void dnn_results_warp(DnnResults *results, const float matrix[2][3], float depth_scale) {
    for (guint i = 0; i < results->objects->len; i++)
        dnn_object_warp(dnn_results_object(results, i), matrix, depth_scale);
    for (guint i = 0; i < results->zones->len; i++)
        warp_zone(dnn_results_zone(results, i), matrix);
    if (dnn_results_guess_borders(results))
        results->guessed_area = dnn_box_warp(results->guessed_area, matrix);
    DnnOrientation undone = dnn_orientation_invert(dnn_orientation_of_matrix(matrix));
    results->orientation = dnn_orientation_compose(undone, results->orientation);
}

void dnn_results_turn(DnnResults *results, DnnOrientation orientation) {
    if (orientation == DNN_UPRIGHT)
        return;
    float matrix[2][3];
    dnn_orientation_matrix(orientation, results->width, results->height, matrix);
    dnn_results_warp(results, matrix,
                     depth_scale_of(orientation, dnn_pixel_aspect(results->par_n, results->par_d)));
    dnn_orientation_swap(orientation, &results->width, &results->height);
    dnn_orientation_swap(orientation, &results->par_n, &results->par_d);
}
