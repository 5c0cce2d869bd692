/* Renders a request's outputs into a frame on the device. */
#pragma once

#include "src/backend/opencl/driver/objects.h"

gboolean dnn_cl_render(DnnRequest *base, int slot, const DnnRendering *rendering,
                       const DnnFrame *source, DnnFrame *target, GError **error);
