#include "src/cascade/report.h"

#include "src/results/depth.h"

static void carry(const DnnCascadeState *state, const DnnStage *stage, int index) {
    const DnnJob *job = state->job;
    const GPtrArray *objects = state->found[index];
    GArray *regions = g_array_new(FALSE, FALSE, sizeof(DnnRegion));
    for (guint i = 0; i < objects->len; i++) {
        DnnRegion region =
            dnn_region_around(&stage->track, g_ptr_array_index(objects, i), &state->upright);
        g_array_append_val(regions, region);
    }
    job->carried->regions[index] = regions;
    job->carried->frame = dnn_region_of_frame(&state->upright);
}

/* The skeleton, which may be NULL, can leave out auxiliary points at the end. */
static void copy_keypoints(DnnObject *to, const DnnObject *from, DnnSkeleton *skeleton) {
    if (!skeleton)
        return;
    dnn_object_set_skeleton(to, skeleton);
    for (int i = 0; i < skeleton->n_points; i++)
        to->keypoints[i] = from->keypoints[i];
}

void dnn_object_adopt(DnnObject *parent, const DnnObject *object) {
    copy_keypoints(parent, object, object->skeleton);
    for (guint i = 0; object->attributes && i < object->attributes->len; i++)
        dnn_object_set_attribute(parent, &g_array_index(object->attributes, DnnAttribute, i));
    if (object->mask)
        dnn_object_set_mask(parent, object->mask, object->mask_area);
    for (DnnPayloadKind kind = 0; kind < DNN_N_PAYLOADS; kind++)
        if (object->payloads[kind] && dnn_payload_types[kind].name)
            dnn_object_take_payload(parent, kind, g_bytes_ref(object->payloads[kind]));
}

static void attach(DnnObject *parent, const DnnObject *object, const DnnStage *stage) {
    const DnnDecoder *decoder = stage->decoder;
    /* A result that is only a class becomes an attribute of the parent. */
    if (decoder->box_origin == DNN_BOX_OF_REGION && !decoder->type->label)
        dnn_object_set_attribute(parent, &(DnnAttribute){decoder->name, object->label,
                                                         object->label_id, object->confidence});
    dnn_object_adopt(parent, object);
    copy_keypoints(parent, object, stage->skeleton);
}

/* Last to first, so that of a crop's several objects the best one stays. */
static void attach_all(DnnResults *results, const DnnCascadeState *state, int index) {
    const DnnStage *stage = &state->model->manifest->stages[index];
    const GPtrArray *objects = state->found[index];
    for (guint i = objects->len; i-- > 0;) {
        DnnObject *object = g_ptr_array_index(objects, i);
        const DnnObject *parent = g_hash_table_lookup(state->parents, object);
        object->id = parent->id;
        if (parent->id)
            attach(dnn_results_object(results, parent->id - 1), object, stage);
    }
}

/* What has no reported parent belongs to the ROI, if there is one. */
static int parent_id_of(const DnnCascadeState *state, const DnnObject *parent) {
    if (parent && parent->id)
        return parent->id;
    return state->root ? state->root->id : 0;
}

static void report_all(DnnResults *results, const DnnCascadeState *state, int index) {
    const DnnStage *stage = &state->model->manifest->stages[index];
    const GPtrArray *objects = state->found[index];
    for (guint i = 0; i < objects->len; i++) {
        DnnObject *object = g_ptr_array_index(objects, i);
        DnnBox box = object->box;
        if (box.x1 <= 0 || box.y1 <= 0 || box.x0 >= (float)results->width ||
            box.y0 >= (float)results->height)
            continue;
        DnnObject *copy = dnn_object_copy(object);
        copy_keypoints(copy, object, stage->skeleton);
        copy->parent_id = parent_id_of(state, g_hash_table_lookup(state->parents, object));
        dnn_results_add(results, copy);
        object->id = copy->id;
    }
}

/* A stage that replaces its parent's objects reports what its crop showed under an id of its own.
 */
static GHashTable *ids_by_crop(const DnnCascadeState *state) {
    GHashTable *ids = g_hash_table_new(NULL, NULL);
    for (int stage = 0; stage < state->model->manifest->n_stages; stage++) {
        const GPtrArray *objects = state->found[stage];
        bool replaces = state->model->manifest->stages[stage].result == DNN_RESULT_REPLACE;
        for (guint i = objects->len; replaces && i-- > 0;) {
            DnnObject *object = objects->pdata[i];
            if (object->id)
                g_hash_table_insert(ids, g_hash_table_lookup(state->crops, object), &object->id);
        }
    }
    return ids;
}

static void report_tensors(DnnResults *results, const DnnCascadeState *state) {
    g_autoptr(GHashTable) ids = state->tensors->len ? ids_by_crop(state) : NULL;
    for (guint i = 0; i < state->tensors->len; i++) {
        DnnCropTensor entry = g_array_index(state->tensors, DnnCropTensor, i);
        const int *id = g_hash_table_lookup(ids, GINT_TO_POINTER(entry.crop));
        entry.tensor.parent_id = id ? *id : parent_id_of(state, entry.parent);
        dnn_results_add_tensor(results, &entry.tensor);
    }
}

static void add_placeholder(DnnResults *results, DnnObject *root) {
    DnnObject *placeholder = dnn_object_new();
    placeholder->box = root->box;
    dnn_results_add(results, placeholder);
    root->id = placeholder->id;
}

/* A decoder that makes no objects always has its tensors to show. */
static bool has_results(const DnnCascadeState *state) {
    for (int i = 0; i < state->model->manifest->n_stages; i++) {
        const DnnStage *stage = &state->model->manifest->stages[i];
        if (!stage->replaced && (state->found[i]->len || !stage->decoder->type->decode))
            return true;
    }
    return false;
}

void dnn_cascade_state_finish(DnnCascadeState *state) {
    DnnJob *job = state->job;
    const DnnFrame *frame = &state->upright;
    const DnnModel *model = state->model;
    const DnnManifest *manifest = model->manifest;
    DnnResults *results =
        dnn_results_new(frame->picture.width, frame->picture.height, frame->par_n, frame->par_d);
    if (state->roi) {
        add_placeholder(results, state->root);
        state->roi->results = results;
        state->roi->has_results = has_results(state);
    } else {
        results->classes = model->classes ? g_array_ref(model->classes) : NULL;
        job->results = results;
    }
    if (job->carried)
        dnn_carried_advance(job->carried);
    for (int i = 0; i < manifest->n_stages; i++) {
        const DnnStage *stage = &manifest->stages[i];
        if (dnn_stage_makes_objects(stage, state->roi))
            report_all(results, state, i);
        else if (!stage->replaced)
            attach_all(results, state, i);
        if (stage->tracks && job->carried)
            carry(state, stage, i);
    }
    if (manifest->n_stages > 1)
        dnn_results_spread_depth(results);
    report_tensors(results, state);
    dnn_results_turn(results, dnn_orientation_invert(job->orientation));
}
