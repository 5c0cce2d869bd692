/* Video frames as the kernels see them, and what is sampled from or drawn on them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DNN_MAX_PLANES 3

/* One component. Its sample (i, j) starts at byte offset + j * stride + i * step of its plane, and
 * serves the pixels with x >> shift_x == i and y >> shift_y == j. */
typedef struct {
    int plane;
    int offset, step, stride;
    int shift_x, shift_y;      /* 0 or 1 */
    bool cosited_x, cosited_y; /* the sample lies on its first pixel, not amid its pixels */
} DnnComponent;

/* What turns a signal into light. Networks see PQ and HLG as SDR: see tone-map.h. */
typedef enum { DNN_TRANSFER_SDR, DNN_TRANSFER_PQ, DNN_TRANSFER_HLG } DnnTransfer;

/* Any supported format is three components and a colour matrix. Nothing outside the samples that
 * serve visible pixels may be touched: video buffers promise no slack. */
typedef struct {
    uint8_t *planes[DNN_MAX_PLANES]; /* NULL when the pixels are only on a device */
    size_t plane_sizes[DNN_MAX_PLANES];
    int n_planes;
    DnnComponent components[3];
    int n_components;  /* 1 for grey, else 3 */
    int left, top;     /* where the visible picture starts, in pixels */
    int width, height; /* its size; all other coordinates are relative to it */
    int wide_mask;     /* the bits in use, if a sample has two bytes; 0 if it has one */
    bool is_big_endian;
    /* Affine, between samples and RGB from 0 to 255: R = to_rgb[0] . (c0, c1, c2, 1) and
     * c0 = from_rgb[0] . (R, G, B, 1). Absent components count as zero. */
    float to_rgb[3][4], from_rgb[3][4];
    DnnTransfer transfer;
} DnnPicture;

typedef enum { DNN_ORDER_RGB, DNN_ORDER_BGR, DNN_ORDER_GRAY } DnnChannelOrder;

typedef enum {
    DNN_BORDER_REPEAT, /* edge pixels repeat outward */
    DNN_BORDER_FILL,   /* `fill` where the point lies outside the picture; inside, as REPEAT */
    DNN_BORDER_FADE,   /* pixels outside are `fill`, and are interpolated like any other */
} DnnBorder;

/* Fills a dense [height, width, channels] tensor; GRAY has one channel, with BT.601's weights.
 * Tensor pixel (u, v) reads the point transform . (u + 0.5, v + 0.5, 1), where pixel i's centre is
 * i + 0.5. Components are interpolated bilinearly, each on its own grid, turned into RGB, clamped
 * to 0..255, mapped to SDR and not rounded. Channel c, in `order`, is stored as value * scale[c] +
 * offset[c]. */
typedef struct {
    int width, height;
    float transform[2][3];
    DnnBorder border;
    float fill; /* a byte value, for R, G and B alike */
    DnnChannelOrder order;
    float scale[3], offset[3];
    /* With either, a component is the weighted mean of its samples in the picture, as in PIL. */
    int bicubic;   /* the weights are a cubic's, and not a triangle's */
    int antialias; /* they widen as the picture shrinks, up to DNN_MAX_FILTER_WIDTH times */
    int padding;   /* so many columns at the right are `fill` */
} DnnSampling;

#define DNN_MAX_FILTER_WIDTH 64
#define DNN_BICUBIC_A (-0.5F)

/* Premultiplied 0xAARRGGBB pixels, in dense rows, to be laid over a picture at (x, y). What lies
 * outside the picture is dropped. A subsampled component is blended with the mean of the pixels
 * that it serves. An alpha component of the picture stays as it is. */
typedef struct {
    int x, y, width, height;
    uint32_t *pixels;
} DnnPatch;
