#include "src/runtime/retry.h"

#include "src/base/log.h"

#define SHORTEST_PAUSE (G_TIME_SPAN_SECOND / 2)
#define LONGEST_PAUSE G_TIME_SPAN_MINUTE
/* A device that has worked for this long starts again from the shortest pause. */
#define SETTLING_TIME G_TIME_SPAN_MINUTE

struct DnnRetryAttempt {
    GThread *thread;
    DnnSharedModel *model;
    DnnPlacementRequest request; /* with a reference to its context */
    DnnPlacement *placement;
    _Atomic bool is_done;
};

static gpointer run_attempt(gpointer data) {
    DnnRetryAttempt *attempt = data;
    attempt->placement = dnn_placement_new(attempt->model, &attempt->request, NULL);
    attempt->is_done = true;
    return NULL;
}

static DnnRetryAttempt *start_attempt(DnnSharedModel *model, const DnnPlacementRequest *request) {
    DnnRetryAttempt *attempt = g_new0(DnnRetryAttempt, 1);
    attempt->model = dnn_shared_model_ref(model);
    attempt->request = *request;
    if (request->context)
        dnn_cl_context_ref(request->context);
    attempt->thread = g_thread_try_new("dnn-retry", run_attempt, attempt, NULL);
    if (!attempt->thread)
        attempt->is_done = true;
    return attempt;
}

/* Returns what it has made, which may be NULL. */
static DnnPlacement *finish_attempt(DnnRetryAttempt *attempt) {
    g_clear_pointer(&attempt->thread, g_thread_join);
    DnnPlacement *placement = attempt->placement;
    g_clear_pointer(&attempt->request.context, dnn_cl_context_unref);
    dnn_shared_model_unref(attempt->model);
    g_free(attempt);
    return placement;
}

void dnn_retry_clear(DnnRetry *retry) {
    g_autoptr(DnnPlacement) unused = retry->attempt ? finish_attempt(retry->attempt) : NULL;
    *retry = (DnnRetry){0};
}

bool dnn_retry_plan(DnnRetry *retry, bool responds) {
    gint64 now = g_get_monotonic_time();
    if (retry->succeeded_at && now - retry->succeeded_at > SETTLING_TIME)
        retry->pause = 0;
    retry->succeeded_at = 0;
    if (responds && !retry->pause) {
        retry->pause = SHORTEST_PAUSE / 2;
        return false;
    }
    retry->pause = CLAMP(2 * retry->pause, SHORTEST_PAUSE, LONGEST_PAUSE);
    retry->due = now + retry->pause;
    dnn_log(DNN_LOG_INFO, "trying the device again in %.1f s",
            (double)retry->pause / G_TIME_SPAN_SECOND);
    return true;
}

void dnn_retry_note_success(DnnRetry *retry) {
    retry->succeeded_at = g_get_monotonic_time();
}

DnnPlacement *dnn_retry_poll(DnnRetry *retry, DnnSharedModel *model,
                             const DnnPlacementRequest *request) {
    if (!retry->attempt && retry->due && g_get_monotonic_time() >= retry->due) {
        retry->due = 0;
        retry->attempt = start_attempt(model, request);
    }
    if (!retry->attempt || !retry->attempt->is_done)
        return NULL;
    g_autoptr(DnnPlacement) placement = finish_attempt(g_steal_pointer(&retry->attempt));
    if (placement && placement->context && placement->model == model)
        return g_steal_pointer(&placement);
    if (placement)
        dnn_log(DNN_LOG_INFO, "staying on the CPU: %s", placement->reason);
    if (!placement || !placement->is_rejected)
        dnn_retry_plan(retry, false);
    return NULL;
}
