/* How far a device's values are from the expected ones. */
#pragma once

#include <stddef.h>

#define DNN_LEAST_KERNEL_SCALE 1e-3
/* A probability may be off by a large share of itself where it is tiny. */
#define DNN_LEAST_OUTPUT_SCALE 0.1

/* The larger of two ratios: the root mean square of the errors over that of the expected values,
 * and the largest error over the largest expected value. Expected values are taken to be at least
 * `least_scale` in size, since smaller ones may be nothing but rounding. Expected values that are
 * not finite are left out. Any other value that is not finite makes the result infinite. */
double dnn_difference(const float *found, const float *expected, size_t count, double least_scale);

/* For results that rounding can move by a whole step: the share of the values that are further off
 * than `tolerance`, or 0 if they are few enough to be such cases. */
double dnn_share_of_outliers(const float *found, const float *expected, size_t count,
                             double tolerance);
