#include "tests/motion/clear-mot.h"

#include "src/results/box.h"
#include "src/tracking/assignment.h"

#define LEAST_OVERLAP 0.5F
/* A pair that stood before is kept if it still can be; then the number of pairs comes first. */
#define KEPT_GAIN 1000
#define PAIR_GAIN 10

static int last_track(GHashTable *last_match, const DnnObject *truth) {
    return GPOINTER_TO_INT(g_hash_table_lookup(last_match, GINT_TO_POINTER(truth->track_id)));
}

void mot_score_frame(MotScore *score, GHashTable *last_match, const DnnResults *truth,
                     const DnnResults *found) {
    int n_true = (int)truth->objects->len;
    int n_found = (int)found->objects->len;
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(DnnPair));
    for (int row = 0; row < n_true; row++) {
        const DnnObject *real = dnn_results_object(truth, row);
        for (int column = 0; column < n_found; column++) {
            const DnnObject *object = dnn_results_object(found, column);
            DnnPair pair = {row, column, dnn_box_overlap(real->box, object->box)};
            if (!object->track_id || pair.gain < LEAST_OVERLAP)
                continue;
            pair.gain += last_track(last_match, real) == object->track_id ? KEPT_GAIN : PAIR_GAIN;
            g_array_append_val(pairs, pair);
        }
    }
    g_autofree int *chosen = g_new(int, truth->objects->len);
    dnn_assign((DnnPair *)pairs->data, (int)pairs->len, n_true, n_found, chosen);

    score->truths += n_true;
    for (int column = 0; column < n_found; column++)
        score->false_alarms += dnn_results_object(found, column)->track_id != 0;
    for (int row = 0; row < n_true; row++) {
        score->misses += chosen[row] < 0;
        if (chosen[row] < 0)
            continue;
        const DnnObject *real = dnn_results_object(truth, row);
        int track = dnn_results_object(found, chosen[row])->track_id;
        int last = last_track(last_match, real);
        score->false_alarms--;
        score->switches += last && last != track;
        g_hash_table_insert(last_match, GINT_TO_POINTER(real->track_id), GINT_TO_POINTER(track));
    }
}

double mot_accuracy(MotScore score) {
    return 100 - 100.0 * (score.misses + score.false_alarms + score.switches) / score.truths;
}
