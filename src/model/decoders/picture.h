/* The decoders whose output dnnfilter renders: `picture` and `depth`. */
#pragma once

#include "src/model/decoders/outputs.h"

typedef struct {
    DnnDecoder base;
    DnnOutputRef output, matte;
    DnnMapLayout layout;
    /* All that is the same for every frame and tile. A depth without a range has a scale of 0. */
    DnnRendering rendering;
    bool normalizes, has_order; /* the manifest gives them; else they are the input's */
    bool is_inverse;            /* a larger depth is nearer */
    int enlargement;            /* of the output's sides over the input's; at least 1 */
    bool is_aligned;            /* one's sides are a whole multiple of the other's */
    int reach;                  /* how far an output pixel looks around it, in the input's pixels */
} DnnPictureDecoder;

/* Makes the rendering show depths from `low` to `high`. */
void dnn_rendering_set_depth_range(DnnRendering *rendering, float low, float high, bool is_inverse);
