/* A loaded model and the services that run it, which streams with one instance id share. This is
 * where the backend is chosen. Counted; any thread. */
#pragma once

#include "src/backend/opencl/opencl.h"
#include "src/runtime/backend-choice.h"
#include "src/runtime/batcher.h"

typedef struct DnnSharedModel DnnSharedModel;

/* With an `id`, returns the instance that others have open under it for the same files, if any.
 * See dnn_model_load() for the rest. */
DnnSharedModel *dnn_shared_model_open(const char *id, const char *name, const char *labels_file,
                                      GError **error);
DnnSharedModel *dnn_shared_model_ref(DnnSharedModel *instance);
void dnn_shared_model_unref(DnnSharedModel *instance);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DnnSharedModel, dnn_shared_model_unref)

DnnModel *dnn_shared_model_model(const DnnSharedModel *instance);

typedef struct {
    DnnBackendKind kind;
    const char *device; /* may be NULL */
    DnnBackendOptions options;
    int batch_size;
    DnnClContext *context; /* the pipeline's, to use in place of `device`; may be NULL */
    bool frames_on_device; /* they lie in `context` */
} DnnPlacementRequest;

/* Lives as long as its instance. */
typedef struct {
    DnnBatcher *batcher;
    DnnClContext *context; /* NULL on the CPU */
    char *reason;
    GError *failure; /* why OpenCL was given up for the CPU, if it was */
} DnnPlacement;

/* Prepares the model as wished, which can take seconds; an equal wish gets the same choice at once.
 * Wishes that come to the same context, or to the CPU, with the same options share one service.
 *
 * AUTO takes OpenCL for frames on a device and for a device that is named. Otherwise it takes the
 * faster of the best GPU and the CPU. Where OpenCL fails it takes the CPU, with a setback. */
const DnnPlacement *dnn_shared_model_choose(DnnSharedModel *instance,
                                            const DnnPlacementRequest *request, GError **error);
