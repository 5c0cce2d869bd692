/* What it means that a frame comes without results. Other people's detectors attach nothing when
 * they find nothing, whereas ours always attach results, which an element such as videoflip may
 * then drop. */
#pragma once

#include <gst/video/video.h>

#include "src/results/results.h"

/* An element that puts results on every frame answers this query with TRUE. */
gboolean gst_dnn_is_results_query(GstQuery *query);

/* Whether such an element is upstream. */
gboolean gst_dnn_expects_results(GstPad *sink);

/* gst_dnn_read_results() for an element that builds on them. It makes up empty ones where there are
 * none, with the doubt that is due. */
DnnResults *gst_dnn_read_upstream_results(GstPad *sink, GstBuffer *buffer,
                                          const GstVideoInfo *info);

/* Notices a stream in which no detector ever reports. It starts zeroed. */
typedef struct {
    int n_frames; /* -1 once it has been heard from, or the silence has been reported */
} GstDnnSilence;

/* These return TRUE once at most: when the stream has been silent for a while, or to its end. */
gboolean gst_dnn_silence_add_frame(GstDnnSilence *silence, const DnnResults *results);
gboolean gst_dnn_silence_end(GstDnnSilence *silence);
