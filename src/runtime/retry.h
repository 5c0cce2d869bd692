/* Tries a device again after it has failed, with growing pauses. The model is prepared on a thread
 * of its own, so that the video goes on meanwhile. One thread at a time. It starts zeroed. */
#pragma once

#include "src/runtime/placement.h"

typedef struct DnnRetryAttempt DnnRetryAttempt;

typedef struct {
    gint64 due;               /* g_get_monotonic_time() of the next attempt; 0: there is none */
    gint64 pause;             /* microseconds before it */
    gint64 succeeded_at;      /* when the device last came back */
    DnnRetryAttempt *attempt; /* the one under way; may be NULL */
} DnnRetry;

/* Waits for an attempt that is under way. */
void dnn_retry_clear(DnnRetry *retry);

/* Plans the next attempt after a failure. If the device still responds and has not failed lately,
 * it plans none and returns false: the caller is to try it again at once. */
bool dnn_retry_plan(DnnRetry *retry, bool responds);
void dnn_retry_note_success(DnnRetry *retry);

/* Starts an attempt if one is due, and never waits. Returns a placement on the device once an
 * attempt has made one, and else NULL. */
DnnPlacement *dnn_retry_poll(DnnRetry *retry, DnnSharedModel *model,
                             const DnnPlacementRequest *request);
