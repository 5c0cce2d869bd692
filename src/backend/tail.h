/* A network in two parts: the trunk on a device, and on the CPU the operators that only the host
 * has, with all that follows them. It stands in for the device's own network and requests. */
#pragma once

#include "src/backend/table.h"

/* Has the functions from `free_network` on. */
extern const DnnBackendTable dnn_tail_table;

DnnNetwork *dnn_tail_network_new(DnnBackend *backend, DnnGraph *graph, GError **error);
DnnNetwork *dnn_tail_trunk(const DnnNetwork *network);
const DnnGraph *dnn_tail_graph(const DnnNetwork *network);
