/* One frame's results as the line of JSON that dnnpublish writes. docs/results.md has the shape. */
#pragma once

#include <gst/gst.h>

#include "src/vision/results.h"

typedef struct {
    const char *source; /* may be NULL */
    guint64 number;
    GstClockTime stream_time; /* may be GST_CLOCK_TIME_NONE */
    const DnnResults *results;
    const char *system_time; /* ISO 8601; may be NULL */
} GstDnnFrameReport;

/* Returns UTF-8 without a line break, to be freed. It is the same in every locale. */
char *gst_dnn_json_line(const GstDnnFrameReport *report);
