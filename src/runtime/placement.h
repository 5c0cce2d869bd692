/* Chooses where a model runs, from what the user has asked for and what is installed. */
#pragma once

#include "src/runtime/backend-choice.h"
#include "src/runtime/shared-model.h"

typedef struct {
    DnnBackendKind kind;
    const char *device; /* may be NULL */
    DnnBackendOptions options;
    int batch_size;
    DnnClContext *context; /* the pipeline's, to use in place of `device`; may be NULL */
    bool frames_on_device; /* they lie in `context` */
} DnnPlacementRequest;

/* A prepared model and the reason for its backend. Counted and immutable. */
typedef struct {
    DnnSharedModel *model;
    DnnBatcher *batcher;
    DnnClContext *context; /* NULL on the CPU */
    char *reason;
    GError *failure;  /* why OpenCL was given up for the CPU, if it was */
    bool is_rejected; /* that was for wrong results, which trying again would not cure */
} DnnPlacement;

/* It may prepare the model, which can take seconds. Any thread.
 *
 * AUTO takes OpenCL for frames on a device and for a device that is named. Otherwise it takes the
 * faster of the best GPU and the CPU. Where OpenCL fails it takes the CPU, and sets `failure`. */
DnnPlacement *dnn_placement_new(DnnSharedModel *model, const DnnPlacementRequest *request,
                                GError **error);
DnnPlacement *dnn_placement_ref(DnnPlacement *placement);
void dnn_placement_unref(DnnPlacement *placement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DnnPlacement, dnn_placement_unref)

static inline DnnBackend *dnn_placement_backend(const DnnPlacement *placement) {
    return dnn_batcher_cascade(placement->batcher)->backend;
}
