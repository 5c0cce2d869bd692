/* A blur that hides things. An area of a picture is cut into a few cells, and all that is kept of
 * it is each cell's mean, so a large face keeps no more detail than a small one. The samples are
 * then replaced by a quadratic B-spline whose control points are those means, with the outer ones
 * repeated. The arithmetic is integer, and every backend gives the same bytes.
 *
 * Each component is treated by itself, on all its samples that serve a pixel of the area. An alpha
 * component stays as it is. */
#pragma once

#include "kernels/picture.h"

#define DNN_BLUR_MAX_CELLS 4 /* along a side */
#define DNN_BLUR_MIN_CELL 8  /* pixels along a cell's side, unless the area has fewer */

/* At least one pixel, and within the visible picture. */
typedef struct {
    int x, y, width, height;
} DnnBlurArea;

/* By component, row and column. */
typedef struct {
    uint16_t cells[3][DNN_BLUR_MAX_CELLS][DNN_BLUR_MAX_CELLS];
} DnnBlurMeans;
