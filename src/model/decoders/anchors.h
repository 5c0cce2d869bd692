/* The grids of places to which a detector's rows refer. */
#pragma once

#include "src/model/decoder.h"

#define DNN_MAX_GRIDS 8
#define DNN_MAX_PER_CELL 16

typedef struct {
    int stride, per_cell;
    float widths[DNN_MAX_PER_CELL], heights[DNN_MAX_PER_CELL];
    int columns, rows; /* once bound */
} DnnGrid;

/* Anchors run by grid, row, column and size. */
typedef struct {
    DnnGrid grids[DNN_MAX_GRIDS];
    int n_grids;
    bool sized;        /* they are prior boxes, not just points */
    bool by_stride;    /* cells are `stride` wide, even if the grid then overhangs the input */
    bool clipped;      /* to the input's size */
    int width, height; /* of the input, once bound */
} DnnAnchors;

/* A centre and a size, in input pixels. */
typedef struct {
    float x, y, width, height;
} DnnAnchor;

/* Reads "anchors" and its options. There are no grids if it is absent. */
void dnn_anchors_read(DnnAnchors *anchors, DnnKeys *keys);
/* Reads "strides", for one anchor per cell that is the cell itself. */
void dnn_anchors_read_strides(DnnAnchors *anchors, DnnKeys *keys);

/* Lays the grids over the decoder's input, and returns the number of anchors. */
size_t dnn_anchors_bind(DnnAnchors *anchors, const DnnDecoder *decoder);

size_t dnn_grid_count(const DnnGrid *grid);
DnnAnchor dnn_anchors_find(const DnnAnchors *anchors, size_t index);

/* The cells of an input on grids whose strides double from `first` to `last`. */
int dnn_count_cells(int width, int height, int first, int last);

/* A box as an offset from a cell's corner and the logarithm of its size, both in cells. */
DnnBox dnn_cell_box(DnnAnchor cell, const float values[4]);
