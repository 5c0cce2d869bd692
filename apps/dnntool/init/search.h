/* Completes a draft by running the network. */
#pragma once

#include "src/backend/frame.h"
#include "src/model/describe/draft.h"

/* Gives the draft a decoder, which is raw if the outputs leave it in doubt, and an input unless it
 * has one. Appends lines for the user to `notes`.
 *
 * `picture` has dense R, G, B bytes and shows what the model is to find. With NULL, a test pattern
 * stands in for it, and the input is only the usual one for such a network. */
gboolean dnn_search_draft(DnnDraft *draft, const DnnFrame *picture, GString *notes, GError **error);
