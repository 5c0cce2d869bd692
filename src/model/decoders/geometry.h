/* The ways in which networks write boxes and points. */
#pragma once

#include "src/model/decoder.h"

#define DNN_BOX_VALUES 4
#define DNN_MAX_POINT_VALUES 8

typedef enum {
    DNN_BOX_XYXY,
    DNN_BOX_YXYX,
    DNN_BOX_XYWH,
    DNN_BOX_CXCYWH,
    DNN_BOX_CYCXHW,
} DnnBoxFormat;

DnnBoxFormat dnn_box_format_read(DnnKeys *keys, DnnBoxFormat fallback);
DnnBox dnn_box_decode(DnnBoxFormat format, const float values[DNN_BOX_VALUES]);

/* Where each of a point's values lies among its `count`; -1 if it has no such value. */
typedef struct {
    int count; /* 0: not given */
    int x, y, z, confidence, logit;
} DnnPointFormat;

#define DNN_POINT_XY ((DnnPointFormat){2, 0, 1, -1, -1, -1})
#define DNN_POINT_XY_CONFIDENCE ((DnnPointFormat){3, 0, 1, -1, 2, -1})

DnnPointFormat dnn_point_format_read(DnnKeys *keys);
/* From values that lie `step` apart. One without a confidence gets `fallback`. */
DnnKeypoint dnn_point_decode(const DnnPointFormat *format, const float *values, size_t step,
                             float fallback);

/* The manifest's "keypoint-count"; 0 if absent. */
int dnn_keypoint_count_read(DnnKeys *keys);

typedef enum {
    DNN_COORDINATES_AUTO,
    DNN_COORDINATES_PIXELS,
    DNN_COORDINATES_NORMALIZED,
} DnnCoordinates;

DnnCoordinates dnn_coordinates_read(DnnKeys *keys);
/* Brings the objects of one run to the pixels of the network's input. */
void dnn_coordinates_settle(DnnCoordinates coordinates, const DnnDecoder *decoder,
                            GPtrArray *objects);

/* The same for a network that was told the region's size, and has scaled its boxes to that. */
void dnn_coordinates_from_frame(const DnnDecoder *decoder, GPtrArray *objects, float width,
                                float height);

/* Appends an object, with zeroed keypoints if the decoder has any. */
DnnObject *dnn_decoder_add(const DnnDecoder *decoder, GPtrArray *objects, int label_id,
                           float confidence, DnnBox box);

/* The class that a network writes as a number; -1 if it cannot be one. */
int dnn_class_decode(float value);
