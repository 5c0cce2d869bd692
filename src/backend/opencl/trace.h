/* Shows what a network's launches are, and what each of them computes. */
#pragma once

#include "src/backend/opencl/driver/objects.h"

gboolean dnn_cl_trace(DnnRequest *base, DnnTraceFunc report, gpointer data, GError **error);
void dnn_cl_identify(const DnnBackend *base, const DnnNetwork *network, GString *text);
