/* Puts lit skin on a hand's joints. Detectors reject flat shapes, and tell the side by the nails.
 */
#pragma once

#include <cairo.h>

#include "src/draw/hand-pose.h"

/* What any pose covers, in its units. The forearm leaves through the lower edge. */
#define DNN_HAND_EXTENT ((DnnBox){-0.62F, -1.06F, 0.44F, 0.30F})

/* Returns the hand and an endless forearm as a pattern in the pose's units, with `resolution`
 * pixels to the unit. */
cairo_pattern_t *dnn_hand_skin_new(const DnnHandPose *pose, float resolution);
