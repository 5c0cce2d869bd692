/* Made-up results, for testing what consumes them. */
#pragma once

#include "src/results/results.h"

#define TEST_BONE_COLOR 0xFF0000

/* An object of class 2 with confidence 0.75, and nothing but a box. */
DnnObject *test_object_new(const char *label, DnnBox box);

/* Gives the object a mask that is the left half of its box. */
void test_object_mask_left_half(DnnObject *object);

/* One "hand" on track 3 over the middle half of the frame, whose "handedness" is "left". A bone
 * joins its "wrist" at (3/8, 1/2) of the frame, 4 pixels deep, to its "tip" at (5/8, 1/2). */
DnnResults *test_results_new(int width, int height);
