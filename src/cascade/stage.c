#include "src/cascade/stage.h"

#include "src/model/labels.h"

void dnn_carried_clear(DnnCarried *carried) {
    for (int i = 0; i < DNN_MAX_STAGES; i++)
        g_clear_pointer(&carried->regions[i], g_array_unref);
}

static GPtrArray *new_object_list(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)dnn_object_free);
}

static void clear_tensor(gpointer entry) {
    g_bytes_unref(((DnnCropTensor *)entry)->tensor.values);
}

static DnnFrame upright_of(const DnnJob *job) {
    const DnnFrame *stored = &job->frame;
    DnnFrame frame = {.picture = {.width = stored->picture.width, .height = stored->picture.height},
                      .par_n = stored->par_n,
                      .par_d = stored->par_d};
    dnn_orientation_swap(job->orientation, &frame.picture.width, &frame.picture.height);
    dnn_orientation_swap(job->orientation, &frame.par_n, &frame.par_d);
    return frame;
}

void dnn_progress_init(DnnProgress *progress, const DnnModel *model, DnnJob *job,
                       DnnSubject *subject) {
    *progress = (DnnProgress){.model = model,
                              .job = job,
                              .upright = upright_of(job),
                              .subject = subject,
                              .root = subject ? dnn_object_copy(subject->object) : NULL,
                              .parents = g_hash_table_new(NULL, NULL),
                              .crops = g_hash_table_new(NULL, NULL),
                              .tensors = g_array_new(FALSE, FALSE, sizeof(DnnCropTensor))};
    g_array_set_clear_func(progress->tensors, clear_tensor);
    if (progress->root)
        dnn_object_turn(progress->root, job->orientation, job->frame.picture.width,
                        job->frame.picture.height,
                        dnn_pixel_aspect(job->frame.par_n, job->frame.par_d));
    for (int i = 0; i < model->manifest->n_stages; i++)
        progress->found[i] = new_object_list();
}

void dnn_progress_clear(DnnProgress *progress) {
    for (int i = 0; i < DNN_MAX_STAGES; i++)
        g_clear_pointer(&progress->found[i], g_ptr_array_unref);
    g_clear_pointer(&progress->root, dnn_object_free);
    g_hash_table_unref(progress->parents);
    g_hash_table_unref(progress->crops);
    g_array_unref(progress->tensors);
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

/* The user's threshold also replaces those of single classes. */
static bool overrides_threshold(const DnnProgress *progress, int stage) {
    return stage == 0 && progress->job->limits.threshold >= 0;
}

float dnn_progress_least_threshold(const DnnProgress *progress, int stage) {
    return overrides_threshold(progress, stage)
               ? progress->job->limits.threshold
               : dnn_decoder_least_threshold(stage_at(progress, stage)->decoder);
}

/* NULL if there are none, or if they lie in a picture of another size. */
static const GArray *carried_regions(const DnnProgress *progress, int stage) {
    const DnnCarried *carried = progress->job->carried;
    DnnRegion frame = dnn_region_of_frame(&progress->upright);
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

static Target root_target(const DnnProgress *progress, const DnnStage *stage) {
    const DnnFrame *frame = &progress->upright;
    if (!progress->root)
        return (Target){dnn_region_of_frame(frame), NULL};
    DnnRegionRule rule = dnn_region_rule_for(&stage->region, progress->root);
    return (Target){dnn_region_around(&rule, progress->root, frame), progress->root};
}

/* Carried regions come last, so that they push out the detector's for the same object. */
static GArray *list_targets(const DnnProgress *progress, int index) {
    const DnnStage *stage = stage_at(progress, index);
    const DnnFrame *frame = &progress->upright;
    GArray *targets = g_array_new(FALSE, FALSE, sizeof(Target));
    if (rests(progress, index))
        return targets;
    if (stage->parent < 0) {
        add_target(targets, stage, root_target(progress, stage));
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
    const DnnDecoder *decoder = stage_at(progress, stage)->decoder;
    g_autoptr(GArray) targets = list_targets(progress, stage);
    for (guint i = 0; i < targets->len; i++) {
        const Target *target = &g_array_index(targets, Target, i);
        DnnCrop crop = {.progress = progress,
                        .number = ++progress->n_crops,
                        .sampling = progress->model->samplings[stage],
                        .parent = target->parent};
        crop.sampling.width = decoder->width;
        crop.sampling.height = decoder->height;
        crop.window = dnn_region_aim(target->region, input->fit, input->top_left,
                                     &progress->upright, &crop.sampling);
        g_array_append_val(crops, crop);
    }
}

DnnSampling dnn_crop_sampling(const DnnCrop *crop, int stage) {
    const DnnProgress *progress = crop->progress;
    float to_stored[2][3];
    dnn_orientation_matrix(dnn_orientation_invert(progress->job->orientation),
                           progress->upright.picture.width, progress->upright.picture.height,
                           to_stored);
    DnnSampling sampling = progress->model->samplings[stage];
    int swap = stage_at(progress, stage)->input.transposed;
    const int columns[] = {swap, !swap, 2};
    const float(*upright)[3] = crop->sampling.transform;
    for (int axis = 0; axis < 2; axis++) {
        const float *row = to_stored[axis];
        for (int i = 0; i < 3; i++)
            sampling.transform[axis][i] =
                row[0] * upright[0][columns[i]] + row[1] * upright[1][columns[i]];
        sampling.transform[axis][2] += row[2];
    }
    return sampling;
}

/* What a detector finds around an object's region belongs to its neighbours. */
static bool is_stray(const DnnCrop *crop, const DnnStage *stage, DnnBox box) {
    DnnBox window = crop->window;
    float x = (box.x0 + box.x1) / 2;
    float y = (box.y0 + box.y1) / 2;
    return crop->parent && stage->decoder->type->finds_boxes &&
           (x < window.x0 || x > window.x1 || y < window.y0 || y > window.y1);
}

/* Labels the objects, and drops strays and those too weak for their class or of an unwanted one. */
static void label(GPtrArray *objects, const DnnCrop *crop, int index) {
    const DnnProgress *progress = crop->progress;
    const DnnStage *stage = stage_at(progress, index);
    const DnnClassFilter *classes = dnn_stage_reports(stage) ? progress->job->classes : NULL;
    bool by_class = stage->decoder->class_thresholds->len && !overrides_threshold(progress, index);
    guint kept = 0;
    for (guint i = 0; i < objects->len; i++) {
        DnnObject *object = g_ptr_array_index(objects, i);
        object->label = dnn_labels_get(stage->labels, object->label_id);
        if (is_stray(crop, stage, object->box) ||
            !dnn_class_filter_has(classes, object->label, object->label_id) ||
            (by_class && object->confidence < dnn_decoder_threshold(stage->decoder, object->label)))
            continue;
        objects->pdata[i] = objects->pdata[kept];
        objects->pdata[kept++] = object;
    }
    g_ptr_array_set_size(objects, (int)kept);
}

/* Moves the object into the frame. Returns false if any of its numbers is not finite. */
static bool place(const DnnCrop *crop, const DnnStage *stage, DnnObject *object) {
    const DnnPicture *picture = &crop->progress->upright.picture;
    if (!dnn_region_project(&crop->sampling, object))
        return false;
    if (stage->decoder->box_origin == DNN_BOX_OF_KEYPOINTS)
        object->box = dnn_keypoint_bounds(object, stage->skeleton->n_points);
    else if (stage->decoder->box_origin == DNN_BOX_OF_SUBJECT)
        object->box = crop->parent ? crop->parent->box
                                   : (DnnBox){0, 0, (float)picture->width, (float)picture->height};
    return true;
}

void dnn_crop_decode(const DnnCrop *crop, int index, const DnnCandidates *candidates) {
    DnnProgress *progress = crop->progress;
    const DnnStage *stage = stage_at(progress, index);
    const DnnDecoder *decoder = stage->decoder;
    DnnLimits limits = dnn_progress_limits(progress, index);
    g_autoptr(GPtrArray) objects = new_object_list();
    decoder->type->decode(decoder, candidates, dnn_progress_least_threshold(progress, index),
                          objects);
    label(objects, crop, index);
    dnn_suppress(objects, decoder->nms, limits.iou_threshold, limits.max_detections);

    int *n_found = &progress->job->n_found[index];
    for (guint i = 0; i < objects->len && *n_found < DNN_MAX_DETECTIONS; i++) {
        DnnObject *object = g_ptr_array_index(objects, i);
        if (decoder->type->complete)
            decoder->type->complete(decoder, candidates, object);
        object->id = 0;
        if (!place(crop, stage, object))
            continue;
        object = dnn_object_copy(object);
        if (stage->result != DNN_RESULT_REPLACE)
            g_hash_table_insert(progress->parents, object, crop->parent);
        else
            g_hash_table_insert(progress->crops, object, GINT_TO_POINTER(crop->number));
        g_ptr_array_add(progress->found[index], object);
        ++*n_found;
    }
}

/* Leaves the order as it is. */
static void drop_weakest(GPtrArray *objects, int most) {
    g_autoptr(GPtrArray) strongest = g_ptr_array_new();
    g_ptr_array_extend(strongest, objects, NULL, NULL);
    dnn_suppress(strongest, DNN_NMS_NONE, 1, most);
    g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < strongest->len; i++)
        g_hash_table_add(wanted, strongest->pdata[i]);
    guint kept = 0;
    for (guint i = 0; i < objects->len; i++) {
        DnnObject *object = objects->pdata[i];
        if (!g_hash_table_contains(wanted, object))
            continue;
        objects->pdata[i] = objects->pdata[kept];
        objects->pdata[kept++] = object;
    }
    g_ptr_array_set_size(objects, (int)kept);
}

/* New and carried regions together can outnumber the detector's limit. */
void dnn_progress_end_stage(DnnProgress *progress, int index) {
    const DnnStage *stage = stage_at(progress, index);
    if (stage->result == DNN_RESULT_REPLACE)
        drop_weakest(progress->found[index],
                     dnn_progress_limits(progress, stage->parent).max_detections);
}

bool dnn_crop_wants_tensors(const DnnCrop *crop, int stage) {
    return crop->progress->job->attach_tensors ||
           !stage_at(crop->progress, stage)->decoder->type->decode;
}

void dnn_crop_add_tensor(const DnnCrop *crop, int stage, const DnnPort *port, GBytes *values) {
    g_autofree char *name = g_utf8_make_valid(port->name, -1);
    DnnCropTensor entry = {{.name = g_intern_string(name),
                            .stage = g_intern_string(stage_at(crop->progress, stage)->name),
                            .shape = port->shape,
                            .values = values},
                           crop->parent,
                           crop->number};
    g_array_append_val(crop->progress->tensors, entry);
}
