/* Which parts of a frame to blur. */
#pragma once

#include "src/draw/cover.h"

typedef struct {
    float margin;
    DnnBlurShape shape;
    GArray *areas;     /* DnnBlurArea */
    GArray *backdrops; /* see dnn_backdrops_new() */
} DnnBlurPlan;

/* Adds each object of the `classes`, or of all if that is NULL, to the plan. An area has every
 * pixel that the box touches, once each side has moved out by `margin` times the box's width or
 * height. Where the results only guess at a scaler's borders, it also has the box as it would be
 * without them. Other shapes are backdrops, if the object has one, is not tiny, and there is no
 * such guess. */
void dnn_blur_plan_add(DnnBlurPlan *plan, const DnnClassFilter *classes, const DnnResults *results);
