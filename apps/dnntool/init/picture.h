/* The picture that `dnntool init` tries a model on. */
#pragma once

#include "src/backend/frame.h"

/* The first picture of any file that GStreamer decodes, upright and as R, G, B bytes. The caller
 * frees the frame's first plane. */
gboolean dnn_picture_load(DnnFrame *frame, const char *path, GError **error);
