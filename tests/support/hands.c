#include "tests/support/hands.h"

#include <math.h>

#include "src/model/model.h"
#include "tests/support/data.h"

gboolean test_find_hand_weights(const char *manifest) {
    g_autofree char *folder = test_data_path("hand/models");
    if (folder) {
        g_autofree char *path =
            g_strjoin(G_SEARCHPATH_SEPARATOR_S, folder, g_getenv("DNNINFER_MODEL_PATH"), NULL);
        g_setenv("DNNINFER_MODEL_PATH", path, TRUE);
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(DnnModel) model = dnn_model_load(manifest, NULL, &error);
    return !g_error_matches(error, DNN_ERROR, DNN_ERROR_NOT_FOUND);
}

static double error_of(const DnnObject *found, const DnnObject *expected) {
    int n_points = expected->skeleton->n_points;
    if (!found->skeleton || found->skeleton->n_points != n_points)
        return INFINITY;
    DnnBox box = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    double sum = 0;
    for (int i = 0; i < n_points; i++) {
        DnnKeypoint point = expected->keypoints[i];
        box = (DnnBox){MIN(box.x0, point.x), MIN(box.y0, point.y), MAX(box.x1, point.x),
                       MAX(box.y1, point.y)};
        sum += hypotf(found->keypoints[i].x - point.x, found->keypoints[i].y - point.y);
    }
    return sum / n_points / MAX(box.x1 - box.x0, box.y1 - box.y0);
}

static const char *side_of(const DnnObject *hand) {
    return hand->attributes ? g_array_index(hand->attributes, DnnAttribute, 0).label : NULL;
}

void test_hand_errors_add(TestHandErrors *errors, const DnnResults *found,
                          const DnnResults *expected) {
    errors->wrong_counts += found->objects->len != expected->objects->len;
    for (guint e = 0; found->objects->len && e < expected->objects->len; e++) {
        const DnnObject *hand = dnn_results_object(expected, e);
        const DnnObject *nearest = dnn_results_object(found, 0);
        for (guint f = 1; f < found->objects->len; f++)
            if (error_of(dnn_results_object(found, f), hand) < error_of(nearest, hand))
                nearest = dnn_results_object(found, f);
        double error = error_of(nearest, hand);
        errors->n_hands++;
        errors->wrong_sides += g_strcmp0(side_of(nearest), side_of(hand)) != 0;
        errors->over_3_percent += error > 0.03;
        errors->sum += error;
        errors->worst = MAX(errors->worst, error);
    }
}

double test_hand_errors_mean(const TestHandErrors *errors) {
    return errors->sum / MAX(errors->n_hands, 1);
}

gboolean test_hand_errors_fit_video(const TestHandErrors *errors) {
    return errors->n_hands > 0 && test_hand_errors_mean(errors) <= 0.015 &&
           (errors->over_3_percent + errors->wrong_counts) * 20 <= errors->n_hands;
}

char *test_hand_errors_describe(const TestHandErrors *errors) {
    return g_strdup_printf("%d hands, mean %.3f%%, worst %.3f%%, %d over 3%%, %d wrong counts, "
                           "%d wrong sides",
                           errors->n_hands, 100 * test_hand_errors_mean(errors),
                           100 * errors->worst, errors->over_3_percent, errors->wrong_counts,
                           errors->wrong_sides);
}
