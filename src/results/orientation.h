/* The eight ways in which a stored picture can differ from the upright one. */
#pragma once

#include <stdbool.h>

/* What makes the picture upright, as any combination of these: first the transposition, then the
 * flips. */
typedef enum {
    DNN_UPRIGHT = 0,
    DNN_FLIP_X = 1 << 0,
    DNN_FLIP_Y = 1 << 1,
    DNN_TRANSPOSE = 1 << 2,
} DnnOrientation;

DnnOrientation dnn_orientation_compose(DnnOrientation first, DnnOrientation second);
DnnOrientation dnn_orientation_invert(DnnOrientation orientation);

/* The map from points of a picture of width x height to where the orientation takes them. */
void dnn_orientation_matrix(DnnOrientation orientation, int width, int height, float matrix[2][3]);
/* The orientation of a map that keeps boxes upright. */
DnnOrientation dnn_orientation_of_matrix(const float matrix[2][3]);

/* Exchanges a width and a height, or the terms of a pixel aspect, if the orientation does. */
void dnn_orientation_swap(DnnOrientation orientation, int *x, int *y);
