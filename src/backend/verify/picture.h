/* Seeded frames with what real pictures have: shading, shapes with sharp edges, and grain. */
#pragma once

#include "src/backend/frame.h"

typedef enum { DNN_TEST_PICTURE_NV12, DNN_TEST_PICTURE_RGB, DNN_N_TEST_PICTURES } DnnTestPicture;

/* Each kind shows something else, and always the same. The sides are even. The frame's first plane
 * starts an allocation that holds them all, which the caller frees. */
DnnFrame dnn_test_picture_new(DnnTestPicture kind, int width, int height);
