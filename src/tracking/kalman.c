#include "src/tracking/kalman.h"

#include <math.h>

/* Standard deviations, in sizes of the box. */
#define MEASUREMENT_NOISE 0.07F
#define DRIFT 0.05F       /* of the position, in a second */
#define ACCELERATION 0.3F /* of the rate, in a second */
#define FIRST_RATE 3.0F   /* per second */

/* A centre so many standard deviations off has swerved, as a waving hand does all the time. */
#define SWERVE 2.5F
#define SHORTEST_SWERVE 0.03F /* seconds */

/* A size is extrapolated less far than a position: its rate is mostly noise. */
#define LONGEST_GROWTH 0.25F /* seconds */
#define SMALLEST_SHARE 0.25F

static float squared(float value) {
    return value * value;
}

static void split(DnnBox box, float values[DNN_AXES]) {
    values[DNN_AXIS_X] = (box.x0 + box.x1) / 2;
    values[DNN_AXIS_Y] = (box.y0 + box.y1) / 2;
    values[DNN_AXIS_WIDTH] = box.x1 - box.x0;
    values[DNN_AXIS_HEIGHT] = box.y1 - box.y0;
}

static DnnBox join(const float values[DNN_AXES]) {
    float half_width = values[DNN_AXIS_WIDTH] / 2;
    float half_height = values[DNN_AXIS_HEIGHT] / 2;
    return (DnnBox){values[DNN_AXIS_X] - half_width, values[DNN_AXIS_Y] - half_height,
                    values[DNN_AXIS_X] + half_width, values[DNN_AXIS_Y] + half_height};
}

static void advance(float values[DNN_AXES], const float rates[DNN_AXES], float seconds) {
    for (int i = DNN_AXIS_X; i <= DNN_AXIS_Y; i++)
        values[i] += rates[i] * seconds;
    for (int i = DNN_AXIS_WIDTH; i <= DNN_AXIS_HEIGHT; i++)
        values[i] =
            MAX(values[i] + rates[i] * MIN(seconds, LONGEST_GROWTH), SMALLEST_SHARE * values[i]);
}

static float variance_after(const DnnKalman *filter, float seconds) {
    return filter->value_variance + seconds * (2 * filter->covariance + squared(DRIFT)) +
           squared(seconds) * (filter->rate_variance + seconds * squared(ACCELERATION) / 3);
}

DnnKalman dnn_kalman_start(DnnBox box) {
    DnnKalman filter = {.value_variance = squared(MEASUREMENT_NOISE),
                        .rate_variance = squared(FIRST_RATE)};
    split(box, filter.value);
    return filter;
}

static void predict(DnnKalman *filter, float seconds) {
    advance(filter->value, filter->rate, seconds);
    filter->value_variance = variance_after(filter, seconds);
    filter->covariance += seconds * (filter->rate_variance + seconds * squared(ACCELERATION) / 2);
    filter->rate_variance += seconds * squared(ACCELERATION);
}

/* Adds the variance of the rate that makes the measurement plausible. */
static void allow_for_swerve(DnnKalman *filter, const float measured[DNN_AXES], float seconds) {
    float area = filter->value[DNN_AXIS_WIDTH] * filter->value[DNN_AXIS_HEIGHT];
    float surprise = squared(measured[DNN_AXIS_X] - filter->value[DNN_AXIS_X]) +
                     squared(measured[DNN_AXIS_Y] - filter->value[DNN_AXIS_Y]);
    float excess = surprise / MAX(area, 1) / squared(SWERVE) - filter->value_variance -
                   squared(MEASUREMENT_NOISE);
    if (excess <= 0)
        return;
    seconds = MAX(seconds, SHORTEST_SWERVE);
    filter->value_variance += excess;
    filter->covariance += excess / seconds;
    filter->rate_variance += excess / squared(seconds);
}

void dnn_kalman_update(DnnKalman *filter, DnnBox box, float seconds) {
    float measured[DNN_AXES];
    split(box, measured);
    predict(filter, seconds);
    allow_for_swerve(filter, measured, seconds);

    float total = filter->value_variance + squared(MEASUREMENT_NOISE);
    float value_gain = filter->value_variance / total;
    float rate_gain = filter->covariance / total;
    for (int i = 0; i < DNN_AXES; i++) {
        float surprise = measured[i] - filter->value[i];
        filter->value[i] += value_gain * surprise;
        filter->rate[i] += rate_gain * surprise;
    }
    filter->rate_variance = MAX(filter->rate_variance - rate_gain * filter->covariance, 0);
    filter->value_variance = value_gain * squared(MEASUREMENT_NOISE);
    filter->covariance = rate_gain * squared(MEASUREMENT_NOISE);
}

DnnBox dnn_kalman_box(const DnnKalman *filter) {
    return join(filter->value);
}

DnnBox dnn_kalman_move(const DnnKalman *filter, DnnBox box, float seconds) {
    float values[DNN_AXES];
    split(box, values);
    advance(values, filter->rate, seconds);
    return join(values);
}

float dnn_kalman_spread(const DnnKalman *filter, float seconds) {
    return sqrtf(variance_after(filter, seconds) + squared(MEASUREMENT_NOISE));
}

void dnn_kalman_scale(DnnKalman *filter, float scale_x, float scale_y) {
    for (int i = 0; i < DNN_AXES; i++) {
        float scale = i == DNN_AXIS_X || i == DNN_AXIS_WIDTH ? scale_x : scale_y;
        filter->value[i] *= scale;
        filter->rate[i] *= scale;
    }
}
