/* Times a model on a GPU and on the CPU, and remembers the outcome on disk. */
#pragma once

#include "src/backend/opencl/opencl.h"
#include "src/cascade/cascade.h"

/* Microseconds for one frame, its upload included. */
typedef struct {
    gint64 device, cpu;
} DnnTrialTimes;

static inline bool dnn_trial_favours_device(DnnTrialTimes times) {
    return times.device <= times.cpu;
}

/* Returns the faster of the two, prepared. With a remembered outcome, the slower is not prepared.
 */
DnnCascade *dnn_timing_trial(DnnModel *model, DnnClContext *context,
                             const DnnBackendOptions *options, DnnTrialTimes *times,
                             GError **error);
