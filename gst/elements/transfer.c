#include "gst/elements/transfer.h"

#include "gst/memory/sharing.h"

GstCaps *gst_dnn_caps_in_memory(GstCaps *caps, gboolean on_device) {
    GstCaps *result = gst_caps_copy(caps);
    gst_caps_set_features_simple(
        result, on_device ? gst_caps_features_new_single(GST_DNN_CAPS_FEATURE_CL_MEMORY) : NULL);
    return result;
}

GstCaps *gst_dnn_caps_in_both_memories(GstCaps *caps, gboolean device_first, GstCaps *filter) {
    g_autoptr(GstCaps) both = gst_caps_merge(gst_dnn_caps_in_memory(caps, device_first),
                                             gst_dnn_caps_in_memory(caps, !device_first));
    return gst_dnn_caps_limit_to_devices(
        filter ? gst_caps_intersect_full(filter, both, GST_CAPS_INTERSECT_FIRST)
               : gst_caps_ref(both));
}

gboolean gst_dnn_relay_allocation(GstBaseTransform *base, GstQuery *query) {
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(base->srcpad);
    g_autoptr(GstQuery) relayed = caps ? gst_query_new_allocation(caps, FALSE) : NULL;
    if (!relayed || !gst_pad_peer_query(base->srcpad, relayed))
        return FALSE;
    for (guint i = 0; i < gst_query_get_n_allocation_metas(relayed); i++) {
        const GstStructure *params = NULL;
        GType api = gst_query_parse_nth_allocation_meta(relayed, i, &params);
        gst_query_add_allocation_meta(query, api, params);
    }
    /* Its pool is for other caps, but how many buffers it holds still counts. */
    if (gst_query_get_n_allocation_pools(relayed) > 0) {
        guint size = 0;
        guint min = 0;
        gst_query_parse_nth_allocation_pool(relayed, 0, NULL, &size, &min, NULL);
        gst_query_add_allocation_pool(query, NULL, size, min, 0);
    }
    return TRUE;
}
