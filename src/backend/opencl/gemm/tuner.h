/* Times every variant on every layer of a graph, and remembers the fastest. Each variant runs in
 * the whole network, so that a layer meets the caches as it will in use. */
#pragma once

#include "src/backend/opencl/driver/objects.h"

gboolean dnn_cl_tune(DnnBackend *base, DnnGraph *graph, DnnTuneProgress progress, GError **error);
