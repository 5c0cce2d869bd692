#include "src/results/nms.h"

#include <stdbool.h>

static int best_first(gconstpointer a, gconstpointer b) {
    float first = (*(DnnObject *const *)a)->confidence;
    float second = (*(DnnObject *const *)b)->confidence;
    return (first < second) - (first > second);
}

static void approach(float *value, float target, float share) {
    *value += (target - *value) * share;
}

/* One step of a running weighted mean. */
static void merge(DnnObject *mean, const DnnObject *other, float share) {
    approach(&mean->box.x0, other->box.x0, share);
    approach(&mean->box.y0, other->box.y0, share);
    approach(&mean->box.x1, other->box.x1, share);
    approach(&mean->box.y1, other->box.y1, share);
    for (int i = 0; mean->skeleton && i < mean->skeleton->n_points; i++) {
        approach(&mean->keypoints[i].x, other->keypoints[i].x, share);
        approach(&mean->keypoints[i].y, other->keypoints[i].y, share);
    }
}

/* A survivor as it was before anything was merged into it. */
typedef struct {
    DnnBox box;
    int label_id;
    float weight;
} Kept;

/* The first survivor that suppresses the object; `count` if none does. */
static guint find_suppressor(const Kept *kept, guint count, const DnnObject *object,
                             DnnNmsKind kind, float overlap) {
    for (guint i = 0; kind != DNN_NMS_NONE && i < count; i++)
        if ((kind == DNN_NMS_ACROSS_CLASSES || kept[i].label_id == object->label_id) &&
            !(dnn_box_overlap(kept[i].box, object->box) <= overlap))
            return i;
    return count;
}

static bool are_turned_twins(const DnnObject *a, const DnnObject *b, DnnNmsKind kind,
                             float overlap) {
    return (kind == DNN_NMS_ACROSS_CLASSES || a->label_id == b->label_id) &&
           dnn_box_area(dnn_box_intersect(a->box, b->box)) > 0 &&
           dnn_turned_overlap(dnn_polygon_box(dnn_object_polygon(a)),
                              dnn_polygon_box(dnn_object_polygon(b))) >= overlap;
}

/* Fast NMS, as Ultralytics has it for turned boxes: one that is suppressed still suppresses. */
static guint suppress_turned(DnnObject **list, guint length, DnnNmsKind kind, float overlap,
                             guint most) {
    guint count = 0;
    for (guint i = 0; i < length && count < most; i++) {
        DnnObject *object = list[i];
        guint better = 0;
        while (better < i && !are_turned_twins(list[better], object, kind, overlap))
            better++;
        if (better == i) {
            list[i] = list[count];
            list[count++] = object;
        }
    }
    return count;
}

/* Each candidate is visited once, and only a weighted mean needs those after the last survivor. */
void dnn_suppress(GPtrArray *objects, DnnNmsKind kind, float overlap, int most) {
    g_ptr_array_sort(objects, best_first); /* stable, so ties keep the model's order */
    DnnObject **list = (DnnObject **)objects->pdata;
    if (kind != DNN_NMS_NONE && objects->len && dnn_object_polygon(list[0])) {
        g_ptr_array_set_size(objects,
                             (int)suppress_turned(list, objects->len, kind, overlap, most));
        return;
    }
    g_autofree Kept *kept = g_new(Kept, MIN(objects->len, (guint)most));
    guint count = 0;
    for (guint i = 0; i < objects->len && (count < (guint)most || kind == DNN_NMS_WEIGHTED); i++) {
        DnnObject *object = list[i];
        guint best = find_suppressor(kept, count, object, kind, overlap);
        if (best == count && count < (guint)most) {
            kept[count] = (Kept){object->box, object->label_id, object->confidence};
            list[i] = list[count];
            list[count++] = object;
        } else if (best < count && kind == DNN_NMS_WEIGHTED && object->confidence > 0) {
            kept[best].weight += object->confidence;
            merge(list[best], object, object->confidence / kept[best].weight);
        }
    }
    g_ptr_array_set_size(objects, (int)count);
}
