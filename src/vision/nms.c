#include "src/vision/nms.h"

#include <math.h>
#include <stdbool.h>

static float area(DnnBox box) {
    return fmaxf(box.x1 - box.x0, 0) * fmaxf(box.y1 - box.y0, 0);
}

float dnn_box_overlap(DnnBox a, DnnBox b) {
    float shared =
        area((DnnBox){fmaxf(a.x0, b.x0), fmaxf(a.y0, b.y0), fminf(a.x1, b.x1), fminf(a.y1, b.y1)});
    return shared > 0 ? shared / (area(a) + area(b) - shared) : 0;
}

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

/* Moves the objects that `list[0]` leaves alone to the front, in order; returns their count. */
static guint suppress_by_first(DnnObject **list, guint count, DnnNmsKind kind, float overlap) {
    DnnObject *best = list[0];
    DnnBox box = best->box;
    float weight = best->confidence;
    guint kept = 1;
    for (guint i = 1; i < count; i++) {
        DnnObject *other = list[i];
        bool competes = kind == DNN_NMS_ACROSS_CLASSES || other->label_id == best->label_id;
        if (!competes || dnn_box_overlap(box, other->box) <= overlap) {
            list[i] = list[kept];
            list[kept++] = other;
        } else if (kind == DNN_NMS_WEIGHTED && other->confidence > 0) {
            weight += other->confidence;
            merge(best, other, other->confidence / weight);
        }
    }
    return kept;
}

void dnn_suppress(GPtrArray *objects, DnnNmsKind kind, float overlap, int most) {
    g_ptr_array_sort(objects, best_first); /* stable, so ties keep the model's order */
    DnnObject **list = (DnnObject **)objects->pdata;
    guint count = objects->len;
    for (guint i = 0; kind != DNN_NMS_NONE && i < MIN(count, (guint)most); i++)
        count = i + suppress_by_first(list + i, count - i, kind, overlap);
    g_ptr_array_set_size(objects, (int)MIN(count, (guint)most));
}
