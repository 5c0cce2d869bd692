/* Rendering in plain C. */
#pragma once

#include "kernels/render.h"

typedef struct {
    const float *color, *matte; /* the maps' values */
    const float *source;        /* R, G, B for each pixel of the rows, if the kind needs them */
} DnnRenderInputs;

/* Renders row `y` of the target, which is even, and the next if that is in the area. */
void dnn_render_rows(const DnnRendering *rendering, DnnRenderInputs inputs,
                     const DnnPicture *target, int y);
