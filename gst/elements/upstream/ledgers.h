/* Finds the ledgers of the dnnzones upstream, also when no frame of theirs arrives with its meta.
 */
#pragma once

#include <gst/gst.h>

#include "src/results/ledger.h"

/* An array that holds a reference to each DnnLedger. */
GPtrArray *gst_dnn_find_ledgers(GstPad *sink);

/* Adds the ledger, if the query is that one. The caller passes it on upstream all the same. */
void gst_dnn_offer_ledger(GstQuery *query, DnnLedger *ledger);
