/* The OpenCL backend, for callers that see no OpenCL type. */
#pragma once

#include "src/backend/backend.h"
#include "src/backend/opencl/driver/device-list.h"
#include "src/backend/opencl/driver/opaque-context.h"

/* Keeps a reference to the context. It runs small kernels to learn what networks may use. A caller
 * that only draws passes NULL `options`, which skips that. */
DnnBackend *dnn_cl_backend_new(DnnClContext *context, const DnnBackendOptions *options,
                               GError **error);
