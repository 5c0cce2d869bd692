#include "src/tracking/predictor.h"

#include "src/tracking/smoother.h"
#include "src/tracking/tracker.h"

struct DnnHistory {
    DnnResults *last;
    DnnSmoother *smoother;
    DnnTracker *tracker;
};

DnnHistory *dnn_history_new(void) {
    DnnHistory *history = g_new0(DnnHistory, 1);
    history->tracker = dnn_tracker_new();
    return history;
}

void dnn_history_free(DnnHistory *history) {
    g_clear_pointer(&history->last, dnn_results_free);
    g_clear_pointer(&history->smoother, dnn_smoother_free);
    dnn_tracker_free(history->tracker);
    g_free(history);
}

/* Only the motion is wanted. Ids are for dnntrack to give, by the user's settings. */
static void follow(DnnHistory *history, DnnResults *results, gint64 time) {
    dnn_tracker_update(history->tracker, &dnn_tracker_eager, results, time);
    for (guint i = 0; i < results->objects->len; i++)
        dnn_results_object(results, i)->track_id = 0;
}

void dnn_history_note(DnnHistory *history, DnnResults *results, bool smooths, gint64 time) {
    dnn_smooth(&history->smoother, smooths, results, time);
    follow(history, results, time);
    g_clear_pointer(&history->last, dnn_results_free);
    history->last = dnn_results_copy(results);
    g_array_set_size(history->last->tensors, 0);
}

DnnResults *dnn_history_predict(DnnHistory *history, gint64 time) {
    if (!history->last)
        return NULL;
    DnnResults *results = dnn_results_copy(history->last);
    for (guint i = 0; i < results->objects->len; i++)
        dnn_results_object(results, i)->predicted = TRUE;
    follow(history, results, time);
    return results;
}
