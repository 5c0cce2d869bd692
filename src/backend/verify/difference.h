/* How far a device's values are from the expected ones. */
#pragma once

#include <stddef.h>

/* The larger of two ratios: the root mean square of the errors over that of the expected values,
 * and the largest error over the largest expected value. Expected values that are not finite are
 * left out. Any other value that is not finite makes the result infinite. */
double dnn_kernel_error(const float *found, const float *expected, size_t count);
/* The same after a whole network, which magnifies the rounding of a few values. There, the largest
 * error counts for less. */
double dnn_output_error(const float *found, const float *expected, size_t count);

/* For results that rounding can move by a whole step: the share of the values that are further off
 * than `absolute` plus `relative` times their size, or 0 if they are few enough to be such cases.
 */
double dnn_share_of_outliers(const float *found, const float *expected, size_t count,
                             double absolute, double relative);
