/* Looks at the elements that frames have come through, for what they do not say themselves. */
#pragma once

#include <gst/gst.h>

/* `pad` is the one by which frames leave `element`, which is NULL for a pad that has none, as in a
 * test harness. Returns whether to go on to the elements before it. */
typedef gboolean (*GstDnnVisit)(GstElement *element, GstPad *pad, gpointer data);

/* From the nearest on, through every input, and into and out of bins. A bin is visited too. */
void gst_dnn_walk_upstream(GstPad *sink, GstDnnVisit visit, gpointer data);

/* Whether the element has a readable property of that name and type. */
gboolean gst_dnn_has_property(GstElement *element, const char *name, GType type);

/* Whether its class, such as "Filter/Effect/Video", has that word. */
gboolean gst_dnn_element_is_a(GstElement *element, const char *word);

/* The source package of its plugin, such as "gst-plugins-base"; empty if it has none. Interned. */
const char *gst_dnn_element_package(GstElement *element);
