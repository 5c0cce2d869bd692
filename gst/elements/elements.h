/* The plugin's elements. Each defines its entry with GST_ELEMENT_REGISTER_DEFINE. */
#pragma once

#include <gst/gst.h>

GST_ELEMENT_REGISTER_DECLARE(cldownload);
GST_ELEMENT_REGISTER_DECLARE(clupload);
GST_ELEMENT_REGISTER_DECLARE(dnninfer);
GST_ELEMENT_REGISTER_DECLARE(dnnoverlay);
GST_ELEMENT_REGISTER_DECLARE(dnnpublish);
GST_ELEMENT_REGISTER_DECLARE(dnntrack);
GST_ELEMENT_REGISTER_DECLARE(dnnzones);
GST_ELEMENT_REGISTER_DECLARE(handtestsrc);
GST_ELEMENT_REGISTER_DECLARE(overlay);

#define GST_DNN_AUTHOR "The gst-dnninfer developers"

/* Gives a class an always-present pad, "src" or "sink". */
static inline void gst_dnn_add_pad(GstElementClass *class, GstPadDirection direction,
                                   const char *caps_text) {
    g_autoptr(GstCaps) caps = gst_caps_from_string(caps_text);
    const char *name = direction == GST_PAD_SRC ? "src" : "sink";
    gst_element_class_add_pad_template(class,
                                       gst_pad_template_new(name, direction, GST_PAD_ALWAYS, caps));
}

static inline void gst_dnn_add_filter_pads(GstElementClass *class, const char *caps_text) {
    gst_dnn_add_pad(class, GST_PAD_SINK, caps_text);
    gst_dnn_add_pad(class, GST_PAD_SRC, caps_text);
}
