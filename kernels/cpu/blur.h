/* The two halves of a blur in plain C: the truth for every other implementation. */
#pragma once

#include "kernels/blur.h"

/* One component's samples along one side of an area. Cell k starts at sample k * count / cells. */
typedef struct {
    int first, count, cells;
} DnnSide;

static inline DnnSide dnn_side_of(int start, int pixels, int shift, int cells) {
    return (DnnSide){start >> shift, ((start + pixels - 1) >> shift) - (start >> shift) + 1, cells};
}

/* Rounded to the nearest. */
uint16_t dnn_cell_mean(const DnnPicture *picture, const DnnComponent *c, DnnSide x, DnnSide y,
                       int column, int line);

void dnn_reference_blur_measure(const DnnPicture *picture, DnnBlurArea area, DnnBlurMeans *means);

/* Overwrites the area, and reads none of it. */
void dnn_reference_blur_paint(const DnnPicture *picture, DnnBlurArea area,
                              const DnnBlurMeans *means);
