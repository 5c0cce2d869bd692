#include "src/vision/stage.h"

#include "src/vision/labels.h"

void dnn_carried_clear(DnnCarried *carried) {
    for (int i = 0; i < DNN_MAX_STAGES; i++)
        g_clear_pointer(&carried->regions[i], g_array_unref);
}

static GPtrArray *new_object_list(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)dnn_object_free);
}

void dnn_progress_init(DnnProgress *progress, const DnnModel *model, DnnJob *job) {
    *progress = (DnnProgress){.model = model, .job = job, .parents = g_hash_table_new(NULL, NULL)};
    for (int i = 0; i < model->manifest->n_stages; i++)
        progress->found[i] = new_object_list();
}

void dnn_progress_clear(DnnProgress *progress) {
    for (int i = 0; i < DNN_MAX_STAGES; i++)
        g_clear_pointer(&progress->found[i], g_ptr_array_unref);
    g_hash_table_unref(progress->parents);
}

static const DnnStage *stage_at(const DnnProgress *progress, int index) {
    return &progress->model->manifest->stages[index];
}

DnnLimits dnn_progress_limits(const DnnProgress *progress, int stage) {
    DnnLimits limits = stage_at(progress, stage)->decoder->limits;
    DnnLimits own = stage == 0 ? progress->job->limits : DNN_MANIFEST_LIMITS;
    return (DnnLimits){own.threshold < 0 ? limits.threshold : own.threshold,
                       own.iou_threshold < 0 ? limits.iou_threshold : own.iou_threshold,
                       own.max_detections < 0 ? limits.max_detections : own.max_detections};
}

/* NULL if there are none, or if they lie in a picture of another size. */
static const GArray *carried_regions(const DnnProgress *progress, int stage) {
    const DnnCarried *carried = progress->job->carried;
    DnnRegion frame = dnn_region_of_frame(&progress->job->frame);
    if (!carried || carried->frame.width != frame.width || carried->frame.height != frame.height)
        return NULL;
    return carried->regions[stage];
}

/* A detector rests while the stages that crop from it already follow all that it may find. */
static bool rests(const DnnProgress *progress, int stage) {
    guint most = dnn_progress_limits(progress, stage).max_detections;
    for (int i = stage + 1; i < progress->model->manifest->n_stages; i++) {
        const GArray *regions = carried_regions(progress, i);
        if (stage_at(progress, i)->parent == stage && (!regions || regions->len < most))
            return false;
    }
    return stage_at(progress, stage)->replaced;
}

typedef struct {
    DnnRegion region;
    DnnObject *parent;
} Target;

static void add_target(GArray *targets, const DnnStage *stage, Target target) {
    for (guint i = targets->len; stage->tracks && i-- > 0;)
        if (dnn_region_overlap(&g_array_index(targets, Target, i).region, &target.region) >
            stage->track_overlap)
            g_array_remove_index(targets, i);
    g_array_append_val(targets, target);
}

/* Carried regions come last, so that they push out the detector's for the same object. */
static GArray *list_targets(const DnnProgress *progress, int index) {
    const DnnStage *stage = stage_at(progress, index);
    const DnnFrame *frame = &progress->job->frame;
    GArray *targets = g_array_new(FALSE, FALSE, sizeof(Target));
    if (rests(progress, index))
        return targets;
    if (stage->parent < 0) {
        add_target(targets, stage, (Target){dnn_region_of_frame(frame), NULL});
        return targets;
    }
    const GPtrArray *parents = progress->found[stage->parent];
    for (guint i = 0; i < parents->len; i++) {
        DnnObject *parent = g_ptr_array_index(parents, i);
        add_target(targets, stage,
                   (Target){dnn_region_around(&stage->region, parent, frame), parent});
    }
    const GArray *carried = carried_regions(progress, index);
    for (guint i = 0; carried && i < carried->len; i++)
        add_target(targets, stage, (Target){g_array_index(carried, DnnRegion, i), NULL});
    return targets;
}

void dnn_progress_list_crops(DnnProgress *progress, int stage, GArray *crops) {
    const DnnInputRule *input = &stage_at(progress, stage)->input;
    g_autoptr(GArray) targets = list_targets(progress, stage);
    for (guint i = 0; i < targets->len; i++) {
        const Target *target = &g_array_index(targets, Target, i);
        DnnCrop crop = {progress, progress->model->samplings[stage], target->parent};
        dnn_region_aim(target->region, input->fit, input->top_left, &progress->job->frame,
                       &crop.sampling);
        g_array_append_val(crops, crop);
    }
}

/* Labels the objects, and drops those of classes that the user does not want. */
static void label(GPtrArray *objects, const DnnStage *stage, GPtrArray *classes) {
    bool filters = classes && classes->len && dnn_stage_reports(stage);
    guint kept = 0;
    for (guint i = 0; i < objects->len; i++) {
        DnnObject *object = g_ptr_array_index(objects, i);
        object->label = dnn_labels_get(stage->labels, object->label_id);
        if (filters && !g_ptr_array_find(classes, object->label, NULL))
            continue;
        objects->pdata[i] = objects->pdata[kept];
        objects->pdata[kept++] = object;
    }
    g_ptr_array_set_size(objects, (int)kept);
}

/* New and carried regions together can outnumber the detector's limit. */
static void drop_weakest(GPtrArray *objects, guint most) {
    while (objects->len > most) {
        guint weakest = 0;
        for (guint i = 1; i < objects->len; i++)
            if (((DnnObject *)objects->pdata[i])->confidence <
                ((DnnObject *)objects->pdata[weakest])->confidence)
                weakest = i;
        g_ptr_array_remove_index(objects, weakest);
    }
}

static void attach(DnnObject *parent, const DnnObject *object) {
    if (object->skeleton) {
        dnn_object_set_skeleton(parent, object->skeleton);
        for (int i = 0; i < object->skeleton->n_points; i++)
            parent->keypoints[i] = object->keypoints[i];
    }
    for (guint i = 0; object->attributes && i < object->attributes->len; i++)
        dnn_object_set_attribute(parent, &g_array_index(object->attributes, DnnAttribute, i));
}

void dnn_crop_decode(const DnnCrop *crop, int index, const DnnCandidates *candidates) {
    DnnProgress *progress = crop->progress;
    const DnnStage *stage = stage_at(progress, index);
    const DnnDecoder *decoder = stage->decoder;
    DnnLimits limits = dnn_progress_limits(progress, index);
    g_autoptr(GPtrArray) objects = new_object_list();
    decoder->type->decode(decoder, candidates, limits.threshold, objects);
    label(objects, stage, progress->job->classes);
    if (decoder->type->finds_boxes)
        dnn_suppress(objects, decoder->nms, limits.iou_threshold, limits.max_detections);

    while (objects->len) {
        g_autoptr(DnnObject) object = g_ptr_array_steal_index(objects, 0);
        if (!dnn_region_project(&crop->sampling, object))
            continue;
        if (decoder->box_from_keypoints)
            object->box = dnn_keypoint_bounds(object);
        if (crop->parent && stage->result == DNN_RESULT_ATTACH) {
            attach(crop->parent, object);
            continue;
        }
        if (stage->result == DNN_RESULT_CHILDREN)
            g_hash_table_insert(progress->parents, object, crop->parent);
        g_ptr_array_add(progress->found[index], g_steal_pointer(&object));
    }
    if (stage->result == DNN_RESULT_REPLACE)
        drop_weakest(progress->found[index],
                     dnn_progress_limits(progress, stage->parent).max_detections);
}

static void carry(const DnnProgress *progress, int index) {
    const DnnJob *job = progress->job;
    const GPtrArray *objects = progress->found[index];
    GArray *regions = g_array_new(FALSE, FALSE, sizeof(DnnRegion));
    for (guint i = 0; i < objects->len; i++) {
        DnnRegion region = dnn_region_around(&stage_at(progress, index)->track,
                                             g_ptr_array_index(objects, i), &job->frame);
        g_array_append_val(regions, region);
    }
    job->carried->regions[index] = regions;
    job->carried->frame = dnn_region_of_frame(&job->frame);
}

static void report(const DnnProgress *progress, int index, DnnResults *results) {
    const GPtrArray *objects = progress->found[index];
    for (guint i = 0; i < objects->len; i++) {
        DnnObject *object = g_ptr_array_index(objects, i);
        const DnnObject *parent = g_hash_table_lookup(progress->parents, object);
        DnnBox box = object->box;
        if (box.x1 <= 0 || box.y1 <= 0 || box.x0 >= (float)results->width ||
            box.y0 >= (float)results->height)
            continue;
        DnnObject *copy = dnn_object_copy(object);
        copy->parent_id = parent ? parent->id : 0;
        dnn_results_add(results, copy);
        object->id = copy->id;
    }
}

void dnn_progress_finish(DnnProgress *progress) {
    DnnJob *job = progress->job;
    const DnnFrame *frame = &job->frame;
    job->results =
        dnn_results_new(frame->picture.width, frame->picture.height, frame->par_n, frame->par_d);
    if (job->carried)
        dnn_carried_clear(job->carried);
    for (int i = 0; i < progress->model->manifest->n_stages; i++) {
        const DnnStage *stage = stage_at(progress, i);
        if (dnn_stage_reports(stage))
            report(progress, i, job->results);
        if (stage->tracks && job->carried)
            carry(progress, i);
    }
}
