#include "gst/elements/negotiation/relays.h"

static const char *factory_name(GstElement *element) {
    GstElementFactory *factory = gst_element_get_factory(element);
    return factory ? GST_OBJECT_NAME(factory) : "";
}

gboolean gst_dnn_element_relays(GstElement *element) {
    static const char *const names[] = {
        "capsfilter", "clocksync",  "concat", "input-selector", "multiqueue",         "queue",
        "queue2",     "tee",        "valve",  "videorate",      "streamsynchronizer", "dnntrack",
        "dnnzones",   "dnnpublish", NULL};
    return GST_IS_BIN(element) || g_strv_contains(names, factory_name(element));
}

gboolean gst_dnn_element_is_ours(GstElement *element) {
    return g_str_has_prefix(G_OBJECT_TYPE_NAME(element), "GstDnn");
}
