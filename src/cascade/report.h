/* Puts together what a frame's stages found. */
#pragma once

#include "src/cascade/stage.h"

/* Sets the subject's findings, or else the job's results and what it carries to the next frame. */
void dnn_progress_finish(DnnProgress *progress);

/* Gives `parent` those of keypoints, attributes and a mask that `object` has. */
void dnn_object_adopt(DnnObject *parent, const DnnObject *object);
