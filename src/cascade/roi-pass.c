#include "src/cascade/roi-pass.h"

#include <stdatomic.h>

#include "src/cascade/report.h"
#include "src/tracking/smoother.h"

/* What is known of one object. */
typedef struct {
    /* The starting thread's. */
    bool chosen; /* ever */
    gint64 age;  /* frames that it was seen in since then */

    /* The finishing thread's. */
    DnnResults *results; /* the last; may be NULL */
    DnnBox box;          /* the object's box when those results were made or last moved */
    DnnSmoother *smoother;

    atomic_bool found_nothing; /* the last inference found nothing, or its frame was lost */
} RoiState;

struct DnnRoiPass {
    DnnResults *results;
    GPtrArray *objects; /* of the results */
    GPtrArray *states;  /* one for each of them */
    GArray *rois;       /* DnnRoi: those that were chosen, in the same order */
};

static void clear_state(gpointer data) {
    RoiState *state = data;
    g_clear_pointer(&state->results, dnn_results_free);
    g_clear_pointer(&state->smoother, dnn_smoother_free);
}

static void release_state(gpointer state) {
    g_atomic_rc_box_release_full(state, clear_state);
}

DnnObjectStates *dnn_roi_states_new(void) {
    return dnn_object_states_new(sizeof(RoiState), release_state);
}

static void clear_roi(gpointer roi) {
    g_clear_pointer(&((DnnRoi *)roi)->results, dnn_results_free);
}

DnnRoiPass *dnn_roi_pass_new(DnnObjectStates *object_states, DnnResults *results,
                             const DnnClassFilter *classes) {
    GPtrArray *objects = g_ptr_array_new();
    for (guint i = 0; i < results->objects->len && objects->len < DNN_MAX_DETECTIONS; i++) {
        DnnObject *object = dnn_results_object(results, i);
        DnnPixelBox box = dnn_box_round(object->box);
        if (box.width && box.height &&
            dnn_class_filter_has(classes, object->label, object->label_id))
            g_ptr_array_add(objects, object);
    }
    DnnRoiPass *roi_pass = g_new(DnnRoiPass, 1);
    *roi_pass = (DnnRoiPass){results, objects, dnn_object_states_update(object_states, objects),
                             g_array_new(FALSE, FALSE, sizeof(DnnRoi))};
    g_array_set_clear_func(roi_pass->rois, clear_roi);
    for (guint i = 0; i < objects->len; i++)
        ((RoiState *)roi_pass->states->pdata[i])->age++;
    return roi_pass;
}

/* For a walk through the objects: the ROI of the one at `index`, or NULL. */
static DnnRoi *next_roi(const DnnRoiPass *roi_pass, guint index, guint *n_passed) {
    DnnRoi *rois = (DnnRoi *)roi_pass->rois->data;
    bool chosen = *n_passed < roi_pass->rois->len &&
                  rois[*n_passed].object == roi_pass->objects->pdata[index];
    return chosen ? &rois[(*n_passed)++] : NULL;
}

void dnn_roi_pass_free(DnnRoiPass *roi_pass) {
    for (guint i = 0, n_passed = 0; roi_pass->results && i < roi_pass->objects->len; i++)
        if (next_roi(roi_pass, i, &n_passed))
            ((RoiState *)roi_pass->states->pdata[i])->found_nothing = true;
    g_array_unref(roi_pass->rois);
    g_ptr_array_unref(roi_pass->states);
    g_ptr_array_unref(roi_pass->objects);
    g_clear_pointer(&roi_pass->results, dnn_results_free);
    g_free(roi_pass);
}

static bool is_due(const DnnObject *object, RoiState *state, int interval) {
    bool found_nothing = atomic_exchange(&state->found_nothing, false);
    if (!object->track_id || !state->chosen)
        return true;
    return interval ? state->age >= interval : found_nothing;
}

GArray *dnn_roi_pass_choose(DnnRoiPass *roi_pass, int interval) {
    for (guint i = 0; i < roi_pass->objects->len; i++) {
        DnnRoi roi = {.object = roi_pass->objects->pdata[i]};
        RoiState *state = roi_pass->states->pdata[i];
        if (!is_due(roi.object, state, interval))
            continue;
        state->chosen = true;
        state->age = 0;
        g_array_append_val(roi_pass->rois, roi);
    }
    return roi_pass->rois;
}

static const char *shared_attribute(const DnnObject *a, const DnnObject *b) {
    for (guint i = 0; a->attributes && i < a->attributes->len; i++)
        for (guint j = 0; b->attributes && j < b->attributes->len; j++)
            if (g_array_index(a->attributes, DnnAttribute, i).name ==
                g_array_index(b->attributes, DnnAttribute, j).name)
                return g_array_index(a->attributes, DnnAttribute, i).name;
    for (int kind = 0; kind < DNN_N_PAYLOADS; kind++)
        if (a->payloads[kind] && b->payloads[kind])
            return dnn_payload_types[kind].name;
    return NULL;
}

static void merge(DnnResults *results, DnnObject *object, const DnnResults *found) {
    dnn_object_adopt(object, dnn_results_object(found, 0));
    g_autofree int *new_ids = g_new0(int, found->objects->len + 1);
    new_ids[1] = object->id;
    for (guint i = 1; i < found->objects->len; i++) {
        DnnObject *child = dnn_object_copy(dnn_results_object(found, i));
        child->parent_id = new_ids[child->parent_id];
        dnn_results_add(results, child);
        new_ids[i + 1] = child->id;
    }
    for (guint i = 0; i < found->tensors->len; i++) {
        DnnRawTensor tensor = *dnn_results_tensor(found, i);
        tensor.parent_id = new_ids[tensor.parent_id];
        dnn_results_add_tensor(results, &tensor);
    }
}

static void store_results(RoiState *state, DnnRoi *roi, bool smooths, gint64 time) {
    g_clear_pointer(&state->results, dnn_results_free);
    state->results = g_steal_pointer(&roi->results);
    state->box = roi->object->box;
    if (!roi->has_results)
        state->found_nothing = true;
    /* The placeholder is the same object every time, however far its box has moved. */
    dnn_results_object(state->results, 0)->track_id = 1;
    dnn_smooth(&state->smoother, smooths, state->results, time);
}

/* Moves the results to where the object is now. */
static void move_results(RoiState *state, DnnBox to) {
    DnnBox from = state->box;
    float scale_x = (to.x1 - to.x0) / (from.x1 - from.x0);
    float scale_y = (to.y1 - to.y0) / (from.y1 - from.y0);
    dnn_results_transform(state->results, scale_x, scale_y, to.x0 - from.x0 * scale_x,
                          to.y0 - from.y0 * scale_y);
    state->box = to;
    g_array_set_size(state->results->tensors, 0);
    for (guint i = 0; i < state->results->objects->len; i++)
        dnn_results_object(state->results, i)->predicted = TRUE;
}

DnnResults *dnn_roi_pass_finish(DnnRoiPass *roi_pass, bool smooths, gint64 time,
                                const char **replaced) {
    *replaced = NULL;
    for (guint i = 0, n_passed = 0; i < roi_pass->objects->len; i++) {
        DnnObject *object = roi_pass->objects->pdata[i];
        RoiState *state = roi_pass->states->pdata[i];
        DnnRoi *roi = next_roi(roi_pass, i, &n_passed);
        if (roi)
            store_results(state, roi, smooths, time);
        else if (state->results)
            move_results(state, object->box);
        else
            continue;
        if (!*replaced)
            *replaced = shared_attribute(object, dnn_results_object(state->results, 0));
        merge(roi_pass->results, object, state->results);
    }
    return g_steal_pointer(&roi_pass->results);
}
