/* Blurring on the device: two launches, however many areas there are. */
#pragma once

#include "src/backend/opencl/driver/objects.h"

gboolean dnn_cl_blur(DnnBackend *base, DnnFrame *frame, const DnnBlurArea *areas, int n_areas,
                     GError **error);
