/* Guesses what a network's inputs beside the picture are for. */
#pragma once

#include "src/model/describe/draft.h"

/* Adds "inputs" and "state" to the draft, and imports its graph again with them. It fails, with
 * "cannot tell", at an input that is neither a size nor paired with an output. */
gboolean dnn_guess_further_inputs(DnnDraft *draft, GError **error);
