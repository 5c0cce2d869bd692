/* The installed OpenCL devices, for callers that see no OpenCL type. */
#pragma once

#include "src/base/error.h"

struct DnnClDevice;

/* See dnn_cl_context_open() for `wanted` and the errors. */
gboolean dnn_cl_device_find(const char *wanted, struct DnnClDevice *device, GError **error);

/* Whether any usable device, any such GPU, or one of a maker is installed. They open nothing, and
 * the first two load no driver if they can help it: see cpu-only.h. */
gboolean dnn_cl_has_device(void);
gboolean dnn_cl_has_gpu(void);
gboolean dnn_cl_has_gpu_from(guint pci_vendor);

/* The index of each usable device, as dnn_cl_context_open() takes it. To be freed. */
char **dnn_cl_list_usable(void);

/* Lines on each platform and device, to be freed. */
char *dnn_cl_describe(void);
