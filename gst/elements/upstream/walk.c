#include "gst/elements/upstream/walk.h"

#include <string.h>

/* Ends the walk in a pipeline that has a loop. */
#define MOST_PADS 1024

typedef struct {
    GstDnnVisit visit;
    gpointer data;
    int n_pads;
} Walk;

static void walk_from(GstPad *sink, Walk *walk);

static void walk_from_value(const GValue *sink, gpointer walk) {
    walk_from(g_value_get_object(sink), walk);
}

static void walk_from(GstPad *sink, Walk *walk) {
    g_autoptr(GstPad) peer = ++walk->n_pads <= MOST_PADS ? gst_pad_get_peer(sink) : NULL;
    if (!peer)
        return;
    g_autoptr(GstObject) parent = gst_pad_get_parent(peer);
    /* The inner half of a ghost pad has that pad for its parent. */
    if (!GST_IS_PAD(parent) && !walk->visit(parent ? GST_ELEMENT(parent) : NULL, peer, walk->data))
        return;
    g_autoptr(GstIterator) inputs = parent ? gst_pad_iterate_internal_links(peer) : NULL;
    while (inputs && gst_iterator_foreach(inputs, walk_from_value, walk) == GST_ITERATOR_RESYNC)
        gst_iterator_resync(inputs);
}

void gst_dnn_walk_upstream(GstPad *sink, GstDnnVisit visit, gpointer data) {
    walk_from(sink, &(Walk){visit, data, 0});
}

gboolean gst_dnn_has_property(GstElement *element, const char *name, GType type) {
    const GParamSpec *spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), name);
    return spec && spec->value_type == type && spec->flags & G_PARAM_READABLE;
}

gboolean gst_dnn_element_is_a(GstElement *element, const char *word) {
    const char *words = gst_element_get_metadata(element, GST_ELEMENT_METADATA_KLASS);
    return words && strstr(words, word);
}

const char *gst_dnn_element_package(GstElement *element) {
    GstElementFactory *factory = gst_element_get_factory(element);
    g_autoptr(GstPlugin) plugin =
        factory ? gst_plugin_feature_get_plugin(GST_PLUGIN_FEATURE(factory)) : NULL;
    return g_intern_string(plugin ? gst_plugin_get_source(plugin) : "");
}
