/* The OpenCL backend, for callers that see no OpenCL type. */
#pragma once

#include "src/backend/backend.h"

/* One device, opened. Counted; any thread. */
typedef struct DnnClContext DnnClContext;

/* Opens the device that `device` names, as an index from `dnntool devices` or part of a name; with
 * NULL or "", the best one, GPUs first. All who open a device share one context. Fails with
 * DNN_ERROR_NOT_FOUND if there is no device at all, and with DNN_ERROR_INVALID, listing the
 * devices, if none matches. */
DnnClContext *dnn_cl_context_open(const char *device, GError **error);
DnnClContext *dnn_cl_context_ref(DnnClContext *context);
void dnn_cl_context_unref(DnnClContext *context);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DnnClContext, dnn_cl_context_unref)

/* Whether any usable device, any such GPU, or one of a maker is installed. They open nothing. */
gboolean dnn_cl_has_device(void);
gboolean dnn_cl_has_gpu(void);
gboolean dnn_cl_has_gpu_from(guint pci_vendor);

/* Whether any device is open through dnn_cl_context_open(). */
bool dnn_cl_any_context_is_open(void);
/* Whether it has failed, and opening its device again would give a fresh one. */
bool dnn_cl_context_is_spent(const DnnClContext *context);
bool dnn_cl_context_is_gpu(const DnnClContext *context);
bool dnn_cl_context_shares_host_memory(const DnnClContext *context);

/* Names the device and its driver: what a cached result depends on. */
const char *dnn_cl_context_identity(const DnnClContext *context);

/* The index of each usable device, as dnn_cl_context_open() takes it. To be freed. */
char **dnn_cl_list_usable(void);

/* Lines on each platform and device, to be freed. */
char *dnn_cl_describe(void);

/* Keeps a reference to the context. It tries small kernels to learn what networks may use; NULL
 * `options` spare that to a caller who only draws. */
DnnBackend *dnn_cl_backend_new(DnnClContext *context, const DnnBackendOptions *options,
                               GError **error);
