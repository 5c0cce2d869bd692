/* Lets an element that has a model-instance-id and no model take its settings from one that has
 * both. Elements start in no fixed order, so it goes by their properties, not by what is loaded. */
#pragma once

#include "gst/elements/infer/infer.h"

/* For every element, from its creation to its end. */
void gst_dnn_infer_register(GstDnnInfer *self);
void gst_dnn_infer_unregister(GstDnnInfer *self);

/* If the element has an instance id and no model of its own, takes the group's model, with all the
 * settings that decide where it runs. */
void gst_dnn_infer_take_group_settings(GstDnnInfer *self);
