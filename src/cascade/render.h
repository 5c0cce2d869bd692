/* A filter's frame: which crops the network sees, and how their outputs become the target. */
#pragma once

#include "src/cascade/stage.h"

/* In place of dnn_cascade_state_list_crops(), for a job with a target. */
void dnn_render_list_crops(DnnCascadeState *state, GArray *crops);

/* Renders the output of the slot that has run the crop. */
gboolean dnn_render_crop(DnnRequest *request, int slot, int n_slots, const DnnCrop *crop,
                         GError **error);
