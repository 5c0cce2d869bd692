/* Brings host frames to the device, through a few buffers that are reused. */
#pragma once

#include "src/backend/opencl/driver/objects.h"

void dnn_cl_free_spare_frames(DnnClBackend *backend);
gboolean dnn_cl_upload(DnnBackend *base, DnnFrame *frame, GError **error);
void dnn_cl_release(DnnBackend *base, DnnFrame *frame);
gboolean dnn_cl_download(DnnBackend *base, DnnFrame *frame, GError **error);
