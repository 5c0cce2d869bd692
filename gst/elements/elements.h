/* The plugin's elements. Each defines its entry with GST_ELEMENT_REGISTER_DEFINE. */
#pragma once

#include <gst/gst.h>

GST_ELEMENT_REGISTER_DECLARE(dnnpublish);

#define GST_DNN_AUTHOR "The gst-dnninfer developers"

/* Gives a class the always-present pads "sink" and "src", both with these caps. */
static inline void gst_dnn_add_filter_pads(GstElementClass *class, const char *caps_text) {
    g_autoptr(GstCaps) caps = gst_caps_from_string(caps_text);
    gst_element_class_add_pad_template(
        class, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
    gst_element_class_add_pad_template(
        class, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));
}
