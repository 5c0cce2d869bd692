/* Puts together what a frame's stages found. */
#pragma once

#include "src/cascade/stage.h"

/* Sets the ROI's results, or else the job's results and what it carries to the next frame. */
void dnn_cascade_state_finish(DnnCascadeState *state);

/* Copies the keypoints, attributes and mask of `object`, where it has them, to `parent`. */
void dnn_object_adopt(DnnObject *parent, const DnnObject *object);
