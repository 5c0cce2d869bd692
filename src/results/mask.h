/* The shape of an object, as a grid at the network's resolution. A point belongs to the object
 * where the cells, interpolated bilinearly, reach DNN_MASK_INSIDE; values between the extremes thus
 * place the outline more finely than a cell. Counted, and immutable once shared. */
#pragma once

#include <glib.h>

#include "src/results/box.h"

#define DNN_MASK_INSIDE 128

typedef struct {
    int width, height;
    guint8 cells[]; /* dense rows */
} DnnMask;

DnnMask *dnn_mask_new(int width, int height);
DnnMask *dnn_mask_ref(DnnMask *mask);
void dnn_mask_unref(DnnMask *mask);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DnnMask, dnn_mask_unref)

/* The cell for a point that is `margin` inside the object; -1 and 1 are the extremes. */
static inline guint8 dnn_mask_cell(float margin) {
    return margin >= 1 ? 255 : margin > -1 ? (guint8)(DNN_MASK_INSIDE + margin * 127.5f) : 0;
}

/* Dense rows with the value at each pixel of `window`, for a grid that is stretched over `area`; to
 * be freed. Outside that area the value is 0. */
guint8 *dnn_mask_render(const DnnMask *mask, DnnBox area, DnnPixelBox window);

/* The mask as an affine transform leaves it, for a grid that is stretched over `*area`, which
 * becomes the new grid's. */
DnnMask *dnn_mask_warp(DnnMask *mask, DnnBox *area, const float transform[2][3]);
