/* Which parts of a frame to blur. */
#pragma once

#include "kernels/blur.h"
#include "src/results/results.h"

/* Appends a DnnBlurArea for each object of the `classes`, or of all if that is NULL. It has every
 * pixel that the box touches, once each side has moved out by `margin` times the box's width or
 * height. Where the results only guess at a scaler's borders, it also has the box as it would be
 * without them. */
void dnn_blur_find_areas(const DnnClassFilter *classes, const DnnResults *results, float margin,
                         GArray *areas);
