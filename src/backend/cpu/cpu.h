/* The CPU backend. */
#pragma once

#include "src/backend/backend.h"

/* Uses the best kernels that the processor and DNNINFER_CPU allow. Fails if that variable names
 * no level. Starts no thread until a network runs. */
DnnBackend *dnn_cpu_backend_new(const DnnBackendOptions *options, GError **error);

/* The level that a new backend would use, such as "avx2"; NULL if DNNINFER_CPU names none. */
const char *dnn_cpu_level_name(GError **error);

/* Whether the backend has a fast kernel for the node. If not, the scalar reference runs it. */
bool dnn_cpu_has_kernel(const DnnBackend *backend, const DnnNode *node);
