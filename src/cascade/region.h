/* The rotated rectangle that a stage looks at. A letterboxed frame and a hand's crop are both one.
 * Regions are measured in square pixels: x is multiplied by the frame's pixel aspect. */
#pragma once

#include "src/backend/frame.h"
#include "src/model/region-rule.h"

typedef DnnTurnedBox DnnRegion;

DnnRegion dnn_region_of_frame(const DnnFrame *frame);
DnnRegion dnn_region_around(const DnnRegionRule *rule, const DnnObject *object,
                            const DnnFrame *frame);

/* Intersection over union, ignoring rotation. */
float dnn_region_overlap(const DnnRegion *a, const DnnRegion *b);

/* Sets the transform and the padding of a sampling whose size is set. Returns where the region lies
 * in the tensor's pixels. */
DnnBox dnn_region_aim(DnnRegion region, DnnFit fit, bool top_left, const DnnFrame *frame,
                      DnnSampling *sampling);

/* Moves an object from the sampled tensor's pixels to the frame's. Returns FALSE if any of its
 * numbers is not finite. */
gboolean dnn_region_project(const DnnSampling *sampling, DnnObject *object);
