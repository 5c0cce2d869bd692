/* Prepares a graph: storage types, the arena's plan, the steps and their programs. */
#pragma once

#include "src/backend/opencl/driver/objects.h"

DnnNetwork *dnn_cl_network_new(DnnBackend *base, DnnGraph *graph, GError **error);
/* The same without building any program, for work-groups of at most `max_group`. It cannot be run.
 * With `merges`, that size must be DNN_CL_MERGED_GROUP. */
DnnClNetwork *dnn_cl_network_plan(DnnClBackend *backend, const DnnGraph *graph, int max_group,
                                  bool merges, GError **error);
void dnn_cl_network_free(DnnNetwork *base);
