/* Rendering, the inverse of sampling: a network's output becomes pixels of a frame, the target. */
#pragma once

#include "kernels/picture.h"

/* An output as a picture. It is interpolated bilinearly, and its edges repeat. */
typedef struct {
    int output;                  /* among the network's */
    int width, height, channels; /* no channels: there is none */
    int cell_step, channel_step;
} DnnRenderMap;

/* A value is the map's times `scale` plus `offset`, and runs from 0 to 255. */
typedef enum {
    DNN_RENDER_COLOR,  /* three values are a colour, and one is a grey */
    DNN_RENDER_LUMA,   /* one replaces the luma of the frame that the network saw, the source */
    DNN_RENDER_SOURCE, /* the source's colour, for a network that gives only a matte */
    DNN_RENDER_DEPTH,  /* one is looked up in `depth_colors` */
} DnnRenderKind;

#define DNN_N_DEPTH_COLORS 5

/* A subsampled component gets the mean of those pixels in the area that it serves. */
typedef struct {
    int x, y, width, height; /* the target's pixels to write; x and y are even */
    int feather[2];          /* over so many from the left and the top, they fade in from the old */
    int enlargement;         /* of the target over the source */
    /* From a point of the target to the network's input, enlarged likewise to `input_size`. */
    float to_input[2][3];
    int input_size[2];
    int kind;                  /* DnnRenderKind */
    DnnRenderMap color, matte; /* a matte runs from 0 to 1 */
    float scale[3], offset[3];
    int is_bgr;
    int alpha_offset; /* bytes from a pixel's first component to its fourth sample; 0: it has none
                       */
    int keeps_matte;  /* in that sample; otherwise that is opaque, and `fill` shows through */
    float fill[3];
    float depth_colors[DNN_N_DEPTH_COLORS][3]; /* at even steps from 0 to 255 */
} DnnRendering;
