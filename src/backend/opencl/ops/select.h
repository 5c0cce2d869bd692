/* Filters outputs on the device, and brings back only the rows that pass. */
#pragma once

#include "src/backend/opencl/driver/objects.h"

gboolean dnn_cl_select(DnnRequest *base, const DnnSelection *selections, int n_selections,
                       DnnCandidates *candidates, GError **error);
void dnn_cl_readout_clear(DnnClRequest *request, DnnClReadout *readout);
