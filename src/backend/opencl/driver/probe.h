/* Finds out by trial what a driver can do beyond what it lists. */
#pragma once

#include "src/backend/opencl/driver/objects.h"

/* Sets the backend's `has_` members. */
void dnn_cl_probe(DnnClBackend *backend);
