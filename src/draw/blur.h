/* Which parts of a frame to blur. */
#pragma once

#include "kernels/blur.h"
#include "src/vision/results.h"

/* The interned labels in a comma-separated list; NULL if it has none. "*" stands for any class. */
GPtrArray *dnn_blur_parse_classes(const char *list);

/* Fails, naming it, for a class that the models behind the results never report. */
gboolean dnn_blur_check_classes(const GPtrArray *classes, const DnnResults *results,
                                GError **error);

/* Appends a DnnBlurArea for each object of those classes. It has every pixel that the box touches,
 * once each side has moved out by `margin` times the box's width or height. */
void dnn_blur_find_areas(const GPtrArray *classes, const DnnResults *results, float margin,
                         GArray *areas);
