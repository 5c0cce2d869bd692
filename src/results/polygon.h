/* Turned boxes. */
#pragma once

#include "src/results/box.h"

#define DNN_CORNERS 4

/* Clockwise from the object's own top left, unless the frame has been mirrored. Text reads from the
 * first corner to the second. Scaling the frame unevenly makes it a parallelogram. */
typedef struct {
    DnnPoint corners[DNN_CORNERS];
} DnnPolygon;

typedef struct {
    float x, y; /* the centre */
    float width, height;
    float angle; /* radians, clockwise as pictured */
} DnnTurnedBox;

DnnPolygon dnn_polygon_of(DnnTurnedBox box);
DnnTurnedBox dnn_polygon_box(const DnnPolygon *polygon);
DnnBox dnn_polygon_bounds(const DnnPolygon *polygon);

/* The turned box of least area around the points, which it sorts. Its angle is within 45 degrees of
 * `near`. */
DnnTurnedBox dnn_turned_box_around(DnnPoint *points, int count, float near);

/* ProbIoU, which Ultralytics suppresses by: 1 minus the Hellinger distance of two Gaussians with
 * the boxes' moments. */
float dnn_turned_overlap(DnnTurnedBox a, DnnTurnedBox b);
