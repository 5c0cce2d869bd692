#include "src/results/orientation.h"

/* The same flips, on the axes that a transposition makes of theirs. */
static DnnOrientation exchange_flips(DnnOrientation orientation) {
    return (orientation & DNN_TRANSPOSE) | (orientation & DNN_FLIP_X ? DNN_FLIP_Y : 0) |
           (orientation & DNN_FLIP_Y ? DNN_FLIP_X : 0);
}

DnnOrientation dnn_orientation_compose(DnnOrientation first, DnnOrientation second) {
    return (second & DNN_TRANSPOSE ? exchange_flips(first) : first) ^ second;
}

DnnOrientation dnn_orientation_invert(DnnOrientation orientation) {
    return orientation & DNN_TRANSPOSE ? exchange_flips(orientation) : orientation;
}

void dnn_orientation_matrix(DnnOrientation orientation, int width, int height, float matrix[2][3]) {
    dnn_orientation_swap(orientation, &width, &height);
    for (int axis = 0; axis < 2; axis++) {
        bool flips = orientation & (axis ? DNN_FLIP_Y : DNN_FLIP_X);
        int source = orientation & DNN_TRANSPOSE ? !axis : axis;
        matrix[axis][source] = flips ? -1 : 1;
        matrix[axis][!source] = 0;
        matrix[axis][2] = flips ? (float)(axis ? height : width) : 0;
    }
}

DnnOrientation dnn_orientation_of_matrix(const float matrix[2][3]) {
    return (matrix[0][0] == 0 ? DNN_TRANSPOSE : 0) |
           (matrix[0][0] + matrix[0][1] < 0 ? DNN_FLIP_X : 0) |
           (matrix[1][0] + matrix[1][1] < 0 ? DNN_FLIP_Y : 0);
}

void dnn_orientation_swap(DnnOrientation orientation, int *x, int *y) {
    if (!(orientation & DNN_TRANSPOSE))
        return;
    int old_x = *x;
    *x = *y;
    *y = old_x;
}
