/* When an element takes CUDA memory, and when it passes it on.
 *
 * Many elements, and every appsink, have caps that match any memory, so caps alone do not show who
 * has asked for CUDA's. An element takes it if nobody else would get it unasked. It passes it on
 * only to those who ask, or if a caps filter upstream demands it. All others get system memory:
 * see deferred.h. */
#pragma once

#include "gst/memory/cuda.h"

gboolean gst_dnn_caps_in_cuda(const GstCaps *caps);

/* The caps of the pad in `direction`, given the other pad's: CUDA memory may become system memory.
 */
GstCaps *gst_dnn_caps_leaving_cuda(GstCaps *caps, GstPadDirection direction);

/* A reference to the context on which the element would work, or NULL for the CPU. */
typedef DnnClContext *GstDnnGetContext(GstElement *element);

/* Takes CUDA memory out of the sink pad's answer to a caps query, unless it is to be offered. */
void gst_dnn_limit_cuda_offer(GstPad *sink, GstQuery *query, GstDnnGetContext *get_context);

/* For the fixed caps that have come in: those to send on. */
GstCaps *gst_dnn_caps_to_pass_on(GstPad *sink, GstPad *source, GstCaps *caps);

/* Tells the user that frames go through the host from now on, and has upstream choose again. */
void gst_dnn_give_up_cuda(GstPad *sink, const GError *cause);
