/* An opened device, for callers that see no OpenCL type. */
#pragma once

#include <stdbool.h>

#include "src/base/error.h"

/* One device, opened. Counted; any thread. */
typedef struct DnnClContext DnnClContext;

/* Opens the device that `device` names, as an index from `dnntool devices` or part of a name; with
 * NULL or "", the best one, GPUs first. All who open a device share one context. Fails with
 * DNN_ERROR_NOT_FOUND if there is no device at all, and with DNN_ERROR_INVALID, listing the
 * devices, if none matches. */
DnnClContext *dnn_cl_context_open(const char *device, GError **error);
/* A reference to the context or, if that is spent, to a fresh one on its device. */
DnnClContext *dnn_cl_context_renew(DnnClContext *context, GError **error);
DnnClContext *dnn_cl_context_ref(DnnClContext *context);
void dnn_cl_context_unref(DnnClContext *context);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DnnClContext, dnn_cl_context_unref)

/* Whether any device is open through dnn_cl_context_open(). */
bool dnn_cl_any_context_is_open(void);
/* Whether it has failed, and opening its device again would give a fresh one. */
bool dnn_cl_context_is_spent(const DnnClContext *context);
bool dnn_cl_context_is_gpu(const DnnClContext *context);
bool dnn_cl_context_shares_host_memory(const DnnClContext *context);

/* Names the device and its driver: what a cached result depends on. */
const char *dnn_cl_context_identity(const DnnClContext *context);
