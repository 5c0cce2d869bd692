#include "gst/elements/negotiation/formats.h"

#include "gst/elements/negotiation/relays.h"
#include "gst/elements/upstream/walk.h"
#include "gst/memory/frame.h"

#define ADVICE "cannot take %s frames; put videoconvert before it"

/* As text, if the caps are raw video in none of our formats; else NULL. */
static char *unknown_formats(const GstCaps *caps) {
    static GstStaticCaps known =
        GST_STATIC_CAPS("video/x-raw(ANY), format = " GST_DNN_FORMATS
                        "; video/x-raw(ANY), format = " GST_DNN_FURTHER_FORMATS);
    g_autoptr(GstCaps) ours = gst_static_caps_get(&known);
    const GstStructure *first = gst_caps_get_size(caps) ? gst_caps_get_structure(caps, 0) : NULL;
    if (!first || !gst_structure_has_name(first, "video/x-raw") ||
        gst_caps_can_intersect(caps, ours))
        return NULL;
    return gst_value_serialize(gst_structure_get_value(first, "format"));
}

typedef struct {
    const GstCaps *caps;
    GstCaps *sent; /* the same, from the pad that has sent them */
} Search;

static gboolean find_sender(GstElement *element, GstPad *pad, gpointer data) {
    Search *search = data;
    g_autoptr(GstCaps) current = gst_pad_get_current_caps(pad);
    if (current && gst_caps_is_equal(current, search->caps))
        gst_caps_replace(&search->sent, current);
    return element && gst_dnn_element_relays(element);
}

/* Upstream asks several times, with the same caps. The pad keeps them under `key`. */
static gboolean is_news(GstPad *sink, const char *key, GstCaps *caps) {
    gboolean is_same = g_object_get_data(G_OBJECT(sink), key) == caps;
    g_object_set_data_full(G_OBJECT(sink), key, gst_caps_ref(caps), (GDestroyNotify)gst_caps_unref);
    return !is_same;
}

/* It is an error only once upstream has sent those caps: until then it may be trying them out. */
static void explain_refusal(GstPad *sink, const GstCaps *caps) {
    g_autofree char *formats = unknown_formats(caps);
    g_autoptr(GstElement) element = gst_pad_get_parent_element(sink);
    if (!formats || !element)
        return;
    Search search = {caps, NULL};
    gst_dnn_walk_upstream(sink, find_sender, &search);
    g_autoptr(GstCaps) sent = search.sent;
    gboolean has_told = g_object_get_data(G_OBJECT(sink), "refused") == g_intern_string(formats);
    g_object_set_data(G_OBJECT(sink), "refused", (gpointer)g_intern_string(formats));
    if (sent && is_news(sink, "refused-caps", sent))
        GST_ELEMENT_ERROR(element, STREAM, FORMAT, (ADVICE, formats), (NULL));
    else if (!has_told && gst_pad_is_active(sink))
        GST_ELEMENT_WARNING(element, STREAM, FORMAT, (ADVICE, formats), (NULL));
    else if (!has_told) /* a link is failing, and nobody watches the bus yet */
        g_message("%s " ADVICE, GST_ELEMENT_NAME(element), formats);
}

/* What an element has to give: its stream's caps, or those that it would pass on. */
static GstCaps *caps_to_link(GstElement *element, GstPad *pad) {
    GstCaps *current = gst_pad_get_current_caps(pad);
    if (current || !gst_dnn_element_relays(element))
        return current;
    g_autoptr(GstPad) input = gst_element_get_static_pad(element, "sink");
    return input && gst_pad_is_linked(input) ? gst_pad_query_caps(pad, NULL) : NULL;
}

static gboolean explain_loose_pad(GstElement *element, GstPad *pad, gpointer sink) {
    g_autoptr(GstCaps) caps = gst_pad_is_linked(pad) ? NULL : caps_to_link(element, pad);
    if (caps)
        explain_refusal(sink, caps);
    return TRUE;
}

static void explain_loose_pads(const GValue *element, gpointer sink) {
    gst_element_foreach_src_pad(g_value_get_object(element), explain_loose_pad, sink);
}

/* Whoever tries to link to us asks what we take, and does not say what it has. */
static void explain_failing_link(GstPad *sink) {
    g_autoptr(GstElement) element = gst_pad_get_parent_element(sink);
    g_autoptr(GstObject) bin = element ? gst_element_get_parent(element) : NULL;
    if (!GST_IS_BIN(bin) || gst_pad_is_linked(sink))
        return;
    g_autoptr(GstIterator) elements = gst_bin_iterate_elements(GST_BIN(bin));
    gst_iterator_foreach(elements, explain_loose_pads, sink);
}

static void settle_offer(GstPad *sink, GstQuery *query) {
    static GstStaticCaps usual = GST_STATIC_CAPS("video/x-raw(ANY), format = " GST_DNN_FORMATS);
    GstCaps *filter = NULL, *offered = NULL;
    gst_query_parse_caps(query, &filter);
    gst_query_parse_caps_result(query, &offered);
    if (!filter)
        explain_failing_link(sink);
    if (!filter || !offered)
        return;
    g_autoptr(GstCaps) formats = gst_static_caps_get(&usual);
    g_autoptr(GstCaps) narrowed =
        gst_caps_intersect_full(offered, formats, GST_CAPS_INTERSECT_FIRST);
    if (gst_caps_is_empty(offered))
        explain_refusal(sink, filter);
    else if (!gst_caps_is_empty(narrowed))
        gst_query_set_caps_result(query, narrowed);
}

gboolean gst_dnn_settle_formats(GstPad *sink, GstQuery *query) {
    if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS) {
        settle_offer(sink, query);
    } else if (GST_QUERY_TYPE(query) == GST_QUERY_ACCEPT_CAPS) {
        GstCaps *caps = NULL;
        gst_query_parse_accept_caps(query, &caps);
        explain_refusal(sink, caps);
    }
    return TRUE;
}
