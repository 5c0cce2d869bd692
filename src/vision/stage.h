/* The host's share of a cascade, for one frame: which regions each stage looks at, and what becomes
 * of what it finds. It knows nothing of backends. */
#pragma once

#include "src/vision/job.h"

/* One region for one stage to look at. */
typedef struct {
    struct DnnProgress *progress;
    DnnSampling sampling;
    DnnObject *parent; /* NULL for the whole frame and for a carried region */
} DnnCrop;

typedef struct DnnProgress {
    const DnnModel *model;
    DnnJob *job;
    GPtrArray *found[DNN_MAX_STAGES]; /* DnnObject, in frame pixels and not yet clipped */
    GHashTable *parents;              /* DnnObject -> DnnObject */
} DnnProgress;

void dnn_progress_init(DnnProgress *progress, const DnnModel *model, DnnJob *job);
void dnn_progress_clear(DnnProgress *progress);

DnnLimits dnn_progress_limits(const DnnProgress *progress, int stage);

/* Appends the stage's DnnCrops. The stages before it must be done. */
void dnn_progress_list_crops(DnnProgress *progress, int stage, GArray *crops);

/* Decodes the network's answer for one crop. */
void dnn_crop_decode(const DnnCrop *crop, int stage, const DnnCandidates *candidates);

/* Sets the job's results and what it carries to the next frame. */
void dnn_progress_finish(DnnProgress *progress);
