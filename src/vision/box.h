/* Upright rectangles. */
#pragma once

typedef struct {
    float x0, y0, x1, y1;
} DnnBox;

typedef struct {
    int x, y, width, height;
} DnnPixelBox;

/* The box with its edges rounded to whole pixels. */
DnnPixelBox dnn_box_round(DnnBox box);
/* Intersection over union. */
float dnn_box_overlap(DnnBox a, DnnBox b);
