/* Further things that an object can carry, at most one of each kind. A payload is immutable bytes.
 * Its kind's form says how it follows the frame and how it is written, so a new kind is one row in
 * payload.c. */
#pragma once

#include <glib.h>

#include "src/results/box.h"

typedef enum {
    DNN_PAYLOAD_TEXT,
    DNN_PAYLOAD_EMBEDDING, /* of length 1 */
    DNN_PAYLOAD_POLYGON,   /* a DnnPolygon */
    DNN_PAYLOAD_DEPTH,
    DNN_PAYLOAD_WORLD_KEYPOINTS, /* in metres */
    DNN_PAYLOAD_DEPTH_MAP,       /* see depth.h */
    DNN_PAYLOAD_DEPTH_MAP_AREA,  /* the DnnPolygon that it is stretched over */
    DNN_N_PAYLOADS
} DnnPayloadKind;

/* Floats are finite, except in a depth map. */
typedef enum {
    DNN_FORM_TEXT,    /* UTF-8, with its final zero */
    DNN_FORM_NUMBER,  /* one float */
    DNN_FORM_NUMBERS, /* floats */
    DNN_FORM_POINTS,  /* DnnPoints in the frame's pixels, which move with it */
    DNN_FORM_VECTORS, /* x, y and z of each keypoint; they turn with the frame, and keep their size
                       */
} DnnPayloadForm;

typedef struct {
    const char *name; /* its key in JSON; NULL if only the engine reads it */
    DnnPayloadForm form;
} DnnPayloadType;

extern const DnnPayloadType dnn_payload_types[DNN_N_PAYLOADS];

/* A reference to the payload as an affine map of the frame leaves it. */
GBytes *dnn_payload_warp(DnnPayloadKind kind, GBytes *payload, const float matrix[2][3]);

/* The values scaled to length 1; NULL if they have no direction, or one is not finite. */
GBytes *dnn_embedding_new(const float *values, int count);
