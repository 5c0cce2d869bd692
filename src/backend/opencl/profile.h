/* Times each step of a request on the device. */
#pragma once

#include "src/backend/opencl/driver/objects.h"

gboolean dnn_cl_profile(DnnRequest *base, GArray *times, GError **error);
