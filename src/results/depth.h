/* From a map of the whole frame's depth to the depth of each object. */
#pragma once

#include "src/results/results.h"

/* Gives the object a map of dense rows, which is stretched over `area`. */
void dnn_object_set_depth_map(DnnObject *object, const float *values, int width, int height,
                              DnnBox area);

/* Gives `object` the median of the finite values of `carrier`'s map within its box, and within its
 * mask or polygon if it has one. */
void dnn_object_measure_depth(DnnObject *object, const DnnObject *carrier);

/* If an object carries a map, measures all others with it and removes that object. */
void dnn_results_spread_depth(DnnResults *results);
