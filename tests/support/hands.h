/* The hand models' weights, and how far apart two results of theirs are. */
#pragma once

#include "src/results/results.h"

/* Makes DNNINFER_TEST_DATA's weights visible, and says whether `manifest` then finds its own, there
 * or among the downloads. Call it before any thread starts. */
gboolean test_find_hand_weights(const char *manifest);

/* Each error is the mean distance of a hand's points, over the longer side of the expected points'
 * box. It starts zeroed. */
typedef struct {
    int n_hands;
    int wrong_counts; /* frames with too many or too few hands */
    int wrong_sides;
    int over_3_percent;
    double sum, worst;
} TestHandErrors;

/* Holds each expected hand against the nearest that was found. */
void test_hand_errors_add(TestHandErrors *errors, const DnnResults *found,
                          const DnnResults *expected);

double test_hand_errors_mean(const TestHandErrors *errors);

/* 1.5% on average and 3% for 95% of the hands. Tracking amplifies rounding, so the worst says
 * little. */
gboolean test_hand_errors_fit_video(const TestHandErrors *errors);

/* To be freed. */
char *test_hand_errors_describe(const TestHandErrors *errors);
