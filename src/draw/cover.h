/* The shapes of backdrops: around the objects' masks, or over one object. */
#pragma once

#include "kernels/backdrop.h"
#include "src/results/results.h"

typedef enum { DNN_BLUR_BOX, DNN_BLUR_ELLIPSE, DNN_BLUR_MASK } DnnBlurShape;

/* An array of DnnBackdrop that owns their covers. */
GArray *dnn_backdrops_new(void);

/* A blur of all that lies outside the masks, in a frame of that size; of all, if `results` is NULL.
 */
DnnBackdrop dnn_cover_background(const DnnResults *results, int width, int height);

/* A blur that hides the ellipse in the object's box or, if it has one, its mask; both grown by
 * `margin`. It fades outward from there. The box is not empty. */
DnnBackdrop dnn_cover_object(const DnnResults *results, const DnnObject *object, DnnBlurShape shape,
                             float margin);
