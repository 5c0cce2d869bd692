/* Times a model on a GPU and on the CPU, and remembers the outcome on disk. */
#pragma once

#include "src/backend/opencl/opencl.h"
#include "src/cascade/cascade.h"

/* Microseconds for one frame, its upload included. */
typedef struct {
    gint64 device, cpu;
} DnnTrialTimes;

/* Returns the faster of the two, prepared. A remembered outcome spares preparing the slower. */
DnnCascade *dnn_timing_trial(DnnModel *model, DnnClContext *context,
                             const DnnBackendOptions *options, DnnTrialTimes *times,
                             GError **error);
