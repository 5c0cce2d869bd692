/* What clupload and cldownload have in common. */
#pragma once

#include <gst/base/gstbasetransform.h>

/* The same video in each memory that exists here, CLMemory first if `device_first`, within
 * `filter`. */
GstCaps *gst_dnn_caps_in_both_memories(GstCaps *caps, gboolean device_first, GstCaps *filter);

/* The same video in one memory. */
GstCaps *gst_dnn_caps_in_memory(GstCaps *caps, gboolean on_device);

/* Asks downstream about the caps that it gets, and copies its answer into upstream's query. */
gboolean gst_dnn_relay_allocation(GstBaseTransform *base, GstQuery *query);
