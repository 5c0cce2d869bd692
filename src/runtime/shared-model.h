/* A loaded model and the services that run it, which streams with one instance id share. This is
 * where the backend is chosen. Counted; any thread. */
#pragma once

#include "src/backend/opencl/opencl.h"
#include "src/runtime/backend-choice.h"
#include "src/runtime/batcher.h"

typedef struct DnnInstance DnnInstance;

/* With an `id`, returns the instance that others have open under it for the same files, if any.
 * See dnn_model_load() for the rest. */
DnnInstance *dnn_instance_open(const char *id, const char *name, const char *labels_file,
                               GError **error);
DnnInstance *dnn_instance_ref(DnnInstance *instance);
void dnn_instance_unref(DnnInstance *instance);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DnnInstance, dnn_instance_unref)

DnnModel *dnn_instance_model(const DnnInstance *instance);

typedef struct {
    DnnBackendKind kind;
    const char *device; /* may be NULL */
    DnnBackendOptions options;
    int batch_size;
    DnnClContext *context; /* the pipeline's, to use in place of `device`; may be NULL */
    bool frames_on_device; /* they lie in `context` */
} DnnWish;

/* Lives as long as its instance. */
typedef struct {
    DnnService *service;
    DnnClContext *context; /* NULL on the CPU */
    char *reason;
    GError *setback; /* why OpenCL was given up for the CPU, if it was */
} DnnChoice;

/* Prepares the model as wished, which can take seconds; an equal wish gets the same choice at once.
 * Wishes that come to the same context, or to the CPU, with the same options share one service.
 *
 * AUTO takes OpenCL for frames on a device and for a device that is named. Otherwise it takes the
 * faster of the best GPU and the CPU. Where OpenCL fails it takes the CPU, with a setback. */
const DnnChoice *dnn_instance_choose(DnnInstance *instance, const DnnWish *wish, GError **error);
