/* Fills a batch's images from frames on the device. */
#pragma once

#include "src/backend/opencl/driver/objects.h"

gboolean dnn_cl_sample(DnnRequest *base, int first_slot, const DnnSample *samples, int count,
                       GError **error);
