/* Which parts of a frame to blur. */
#pragma once

#include "kernels/blur.h"
#include "src/vision/results.h"

/* The interned labels in a comma-separated list; NULL if it has none. With "*" the array is empty,
 * which stands for all classes. */
GPtrArray *dnn_blur_parse_classes(const char *list);

/* Appends a DnnBlurArea for each object of those classes. It has every pixel that the box touches,
 * once each side has moved out by `margin` times the box's width or height. */
void dnn_blur_find_areas(GPtrArray *classes, const DnnResults *results, float margin,
                         GArray *areas);
