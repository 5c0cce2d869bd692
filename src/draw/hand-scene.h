/* The test source's picture: hands that wave in front of a backdrop. */
#pragma once

#include "src/draw/canvas.h"

#define DNN_SCENE_MAX_HANDS 2

/* Adds one opaque patch with the backdrop's rows from `top` up to `bottom`. */
void dnn_scene_draw_backdrop(DnnCanvas *canvas, int top, int bottom);

/* Adds a patch per hand, and an object with its true joints and side to `truth`. The first hand is
 * a right one and the second a left one. They depend on nothing but the arguments. */
void dnn_scene_draw_hands(DnnCanvas *canvas, int n_hands, double seconds, DnnResults *truth);
