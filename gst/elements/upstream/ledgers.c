#include "gst/elements/upstream/ledgers.h"

#define QUERY_NAME "dnn-ledgers"

/* Nobody answers with TRUE, so that it goes up every input of a mixer. */
GPtrArray *gst_dnn_find_ledgers(GstPad *sink) {
    GPtrArray *ledgers = g_ptr_array_new_with_free_func((GDestroyNotify)dnn_ledger_unref);
    g_autoptr(GstQuery) query =
        gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new(QUERY_NAME, "ledgers",
                                                                 G_TYPE_PTR_ARRAY, ledgers, NULL));
    gst_pad_peer_query(sink, query);
    return ledgers;
}

void gst_dnn_offer_ledger(GstQuery *query, DnnLedger *ledger) {
    const GstStructure *structure =
        GST_QUERY_TYPE(query) == GST_QUERY_CUSTOM ? gst_query_get_structure(query) : NULL;
    g_autoptr(GPtrArray) ledgers = NULL;
    if (structure && gst_structure_has_name(structure, QUERY_NAME) &&
        gst_structure_get(structure, "ledgers", G_TYPE_PTR_ARRAY, &ledgers, NULL))
        g_ptr_array_add(ledgers, dnn_ledger_ref(ledger));
}
