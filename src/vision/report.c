#include "src/vision/report.h"

static void carry(const DnnProgress *progress, const DnnStage *stage, int index) {
    const DnnJob *job = progress->job;
    const GPtrArray *objects = progress->found[index];
    GArray *regions = g_array_new(FALSE, FALSE, sizeof(DnnRegion));
    for (guint i = 0; i < objects->len; i++) {
        DnnRegion region =
            dnn_region_around(&stage->track, g_ptr_array_index(objects, i), &job->frame);
        g_array_append_val(regions, region);
    }
    job->carried->regions[index] = regions;
    job->carried->frame = dnn_region_of_frame(&job->frame);
}

/* Leaves out the auxiliary ones. */
static void copy_keypoints(DnnObject *to, const DnnObject *from, const DnnStage *stage) {
    if (!stage->skeleton)
        return;
    dnn_object_set_skeleton(to, stage->skeleton);
    for (int i = 0; i < stage->skeleton->n_points; i++)
        to->keypoints[i] = from->keypoints[i];
}

static void attach(DnnObject *parent, const DnnObject *object, const DnnStage *stage) {
    const DnnDecoder *decoder = stage->decoder;
    copy_keypoints(parent, object, stage);
    /* A finding that is nothing but a class describes the parent. */
    if (decoder->box_origin == DNN_BOX_OF_SUBJECT)
        dnn_object_set_attribute(parent, &(DnnAttribute){decoder->name, object->label,
                                                         object->label_id, object->confidence});
    for (guint i = 0; object->attributes && i < object->attributes->len; i++)
        dnn_object_set_attribute(parent, &g_array_index(object->attributes, DnnAttribute, i));
    if (object->mask)
        dnn_object_set_mask(parent, object->mask, object->mask_area);
}

/* Last to first, so that of a crop's several objects the best one stays. */
static void attach_all(const DnnProgress *progress, const DnnStage *stage, int index) {
    const GPtrArray *objects = progress->found[index];
    for (guint i = objects->len; i-- > 0;) {
        const DnnObject *object = g_ptr_array_index(objects, i);
        const DnnObject *parent = g_hash_table_lookup(progress->parents, object);
        if (parent->id)
            attach(dnn_results_object(progress->job->results, parent->id - 1), object, stage);
    }
}

static void report_all(const DnnProgress *progress, const DnnStage *stage, int index) {
    const GPtrArray *objects = progress->found[index];
    DnnResults *results = progress->job->results;
    for (guint i = 0; i < objects->len; i++) {
        DnnObject *object = g_ptr_array_index(objects, i);
        const DnnObject *parent = g_hash_table_lookup(progress->parents, object);
        DnnBox box = object->box;
        if (box.x1 <= 0 || box.y1 <= 0 || box.x0 >= (float)results->width ||
            box.y0 >= (float)results->height)
            continue;
        DnnObject *copy = dnn_object_copy(object);
        copy_keypoints(copy, object, stage);
        copy->parent_id = parent ? parent->id : 0;
        dnn_results_add(results, copy);
        object->id = copy->id;
    }
}

static void report_tensors(const DnnProgress *progress) {
    for (guint i = 0; i < progress->tensors->len; i++) {
        DnnCropTensor entry = g_array_index(progress->tensors, DnnCropTensor, i);
        entry.tensor.parent_id = entry.parent ? entry.parent->id : 0;
        dnn_results_add_tensor(progress->job->results, &entry.tensor);
    }
}

void dnn_progress_finish(DnnProgress *progress) {
    DnnJob *job = progress->job;
    const DnnFrame *frame = &job->frame;
    const DnnManifest *manifest = progress->model->manifest;
    job->results =
        dnn_results_new(frame->picture.width, frame->picture.height, frame->par_n, frame->par_d);
    if (job->carried)
        dnn_carried_clear(job->carried);
    for (int i = 0; i < manifest->n_stages; i++) {
        const DnnStage *stage = &manifest->stages[i];
        if (dnn_stage_reports(stage))
            report_all(progress, stage, i);
        else if (!stage->replaced)
            attach_all(progress, stage, i);
        if (stage->tracks && job->carried)
            carry(progress, stage, i);
    }
    report_tensors(progress);
}
