/* A network in two parts: the trunk on a device, and on the CPU the operators that only the host
 * has, with all that follows them. It stands in for the device's own network and requests. */
#pragma once

#include "src/backend/backend.h"
#include "src/backend/table.h"

DnnNetwork *dnn_tail_network_new(DnnBackend *backend, DnnGraph *graph, GError **error);
/* The part that runs on the device: the whole network, if it has no tail. */
DnnNetwork *dnn_tail_trunk(DnnNetwork *network);
