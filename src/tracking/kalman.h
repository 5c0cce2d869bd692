/* A Kalman filter for a box whose centre and size change at a steady rate.
 *
 * All noise is measured in the box's own size and the four coordinates are independent, so one
 * 2x2 covariance serves them all, whatever the frame's resolution. */
#pragma once

#include "src/results/mask.h"

enum { DNN_AXIS_X, DNN_AXIS_Y, DNN_AXIS_WIDTH, DNN_AXIS_HEIGHT, DNN_AXES };

typedef struct {
    float value[DNN_AXES];
    float rate[DNN_AXES]; /* per second */
    float value_variance, covariance, rate_variance;
} DnnKalman;

/* At rest, as far as is known. */
DnnKalman dnn_kalman_start(DnnBox box);
/* Takes in a box that was measured `seconds` after the one before. */
void dnn_kalman_update(DnnKalman *filter, DnnBox box, float seconds);

DnnBox dnn_kalman_box(const DnnKalman *filter);
/* `box` after `seconds` of the filter's motion. */
DnnBox dnn_kalman_move(const DnnKalman *filter, DnnBox box, float seconds);
/* The standard deviation, in sizes of the box, of a measurement `seconds` from the last. */
float dnn_kalman_spread(const DnnKalman *filter, float seconds);

/* For a frame that has been resized. */
void dnn_kalman_scale(DnnKalman *filter, float scale_x, float scale_y);
