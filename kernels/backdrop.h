/* A backdrop replaces part of a picture, with soft edges: by a colour, another picture, or a blur
 * of itself. Both its grids are stretched over each component's samples in the area, and neither is
 * wider than the area. An alpha component stays as it is. */
#pragma once

#include "kernels/blur.h"

typedef struct {
    DnnBlurArea area;
    /* How much is replaced, from 0 to 255. It is interpolated bilinearly. */
    int cover_width, cover_height;
    const uint8_t *cover;
    /* What replaces it: samples by component, row and column, which are interpolated likewise.
     * Without a grid, they are the means of the picture's own cells, under a quadratic B-spline. */
    int columns, rows;
    const uint16_t *grid;
    uint32_t grid_id; /* not 0; it differs whenever the grid does, so that a device can keep it */
    /* Those means are first smoothed over so many cells to each side. A cell counts by its cover,
     * so that what stays sharp does not bleed into the blur. */
    int radius;
} DnnBackdrop;

static inline size_t dnn_backdrop_count(const DnnBackdrop *backdrop) {
    return (size_t)3 * backdrop->rows * backdrop->columns;
}
