/* Puts lit skin on a hand's joints. Detectors reject flat shapes. They tell the back from the palm,
 * and so left from right, mostly by the knuckles and tendons. */
#pragma once

#include <cairo.h>

#include "gst/elements/handtestsrc/hand-pose.h"

typedef struct {
    DnnHandPose pose;
    cairo_matrix_t turn; /* rotates and perhaps mirrors the pose about its wrist */
    float arm_length;
} DnnHandFigure;

/* Paints the hand and its forearm in the context's units, with the wrist at the origin. They are
 * shaded at `resolution` pixels to the unit, and scaled from there. */
void dnn_hand_paint(cairo_t *cairo, const DnnHandFigure *figure, float resolution);
