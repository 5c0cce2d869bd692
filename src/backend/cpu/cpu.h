/* The CPU backend. */
#pragma once

#include "src/backend/backend.h"

/* Uses the best kernels that the processor and DNNINFER_CPU allow. Fails if that variable names
 * no level. Starts no thread until a network runs. */
DnnBackend *dnn_cpu_backend_new(const DnnBackendOptions *options, GError **error);
