/* Lays backdrops over frames on the device. */
#pragma once

#include "src/backend/opencl/driver/objects.h"

gboolean dnn_cl_lay_backdrop(DnnBackend *base, DnnFrame *frame, const DnnBackdrop *backdrop,
                             GError **error);
void dnn_cl_free_backdrops(DnnClBackend *backend);
