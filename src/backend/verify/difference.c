#include "src/backend/verify/difference.h"

#include <glib.h>
#include <math.h>

#define HARMLESS_OUTLIERS 2
#define HARMLESS_SHARE 0.01

/* Expected values are taken to be at least this large, since smaller ones may be only rounding. */
#define LEAST_KERNEL_SCALE 1e-3
/* A probability may be off by a large share of itself where it is tiny. */
#define LEAST_OUTPUT_SCALE 0.1
#define OUTPUT_OUTLIER_WEIGHT 0.2

static double difference(const float *found, const float *expected, size_t count,
                         double least_scale, double outlier_weight) {
    double error_squares = 0, value_squares = 0, largest_error = 0, largest_value = 0;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(expected[i]))
            continue;
        double value = fabsf(expected[i]);
        double error = fabs((double)found[i] - expected[i]);
        error_squares += error * error;
        value_squares += value * value;
        largest_error = MAX(largest_error, error);
        largest_value = MAX(largest_value, value);
    }
    if (!isfinite(error_squares))
        return INFINITY;
    return MAX(sqrt(error_squares / MAX(value_squares, (double)count * least_scale * least_scale)),
               outlier_weight * largest_error / MAX(largest_value, least_scale));
}

double dnn_kernel_error(const float *found, const float *expected, size_t count) {
    return difference(found, expected, count, LEAST_KERNEL_SCALE, 1);
}

double dnn_output_error(const float *found, const float *expected, size_t count) {
    return difference(found, expected, count, LEAST_OUTPUT_SCALE, OUTPUT_OUTLIER_WEIGHT);
}

double dnn_share_of_outliers(const float *found, const float *expected, size_t count,
                             double absolute, double relative) {
    size_t outliers = 0;
    for (size_t i = 0; i < count; i++)
        outliers += isfinite(expected[i]) && !(fabs((double)found[i] - expected[i]) <=
                                               absolute + relative * fabsf(expected[i]));
    double share = (double)outliers / (double)count;
    return outliers > HARMLESS_OUTLIERS && share > HARMLESS_SHARE ? share : 0;
}
