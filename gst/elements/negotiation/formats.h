/* Which formats an element offers upstream. */
#pragma once

#include <gst/gst.h>

/* Finishes a query that the sink pad has answered, and returns TRUE. An upstream that has one of
 * GST_DNN_FORMATS is offered no other, since many would switch to the deepest. If upstream has only
 * formats that we lack, the user is told so. */
gboolean gst_dnn_settle_formats(GstPad *sink, GstQuery *query);
