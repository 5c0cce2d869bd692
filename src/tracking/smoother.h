/* Steadies keypoints over time with the One Euro filter (Casiez, Roussel and Vogel, CHI 2012): a
 * low-pass whose cutoff rises with the speed, so that what rests stops trembling and what moves
 * hardly lags. Speed is measured in the object's own size, so distance and resolution make no
 * difference. One thread at a time. */
#pragma once

#include "src/results/results.h"

typedef struct DnnSmoother DnnSmoother;

void dnn_smoother_free(DnnSmoother *smoother);

/* Filters, in place, the points and the box of each object that has keypoints. `time` is in
 * nanoseconds and rises from call to call. An object that is new passes unchanged.
 *
 * `*smoother` starts as NULL. Without `enabled` it becomes so again, and nothing is filtered. */
void dnn_smooth(DnnSmoother **smoother, gboolean enabled, DnnResults *results, gint64 time);
