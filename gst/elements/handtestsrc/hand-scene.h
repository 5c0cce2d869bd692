/* The test source's picture: hands that wave in front of a wall. */
#pragma once

#include <cairo.h>

#include "gst/elements/handtestsrc/hand-pose.h"

#define DNN_SCENE_MAX_HANDS 2

/* Paints the whole of an image of `truth`'s size and pixel aspect, and adds to `truth` an object
 * per hand with its joints and side. The first hand is a right one and the second a left one. The
 * picture depends on nothing but the arguments. */
void dnn_scene_draw(cairo_surface_t *image, int n_hands, DnnGesture gesture, double seconds,
                    DnnResults *truth);
