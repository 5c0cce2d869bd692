/* Puts together what a frame's stages found. */
#pragma once

#include "src/vision/stage.h"

/* Sets the job's results and what it carries to the next frame. */
void dnn_progress_finish(DnnProgress *progress);
