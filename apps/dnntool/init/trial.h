/* Runs a draft on the CPU, as dnninfer would. */
#pragma once

#include "src/cascade/cascade.h"
#include "src/model/describe/draft.h"

/* NULL, with an error, unless dnninfer would start with the draft. */
DnnModel *dnn_trial_load(const DnnDraft *draft, GError **error);

/* The draft's results for a picture, with every output as a tensor. */
DnnResults *dnn_trial_run(const DnnDraft *draft, const DnnFrame *picture, GError **error);

/* From 0 to 1: how sure the draft is of what it finds both in the picture and in its mirror image,
 * and not in the pattern. What a network makes of a wrong input seldom passes both tests. */
float dnn_trial_score(const DnnDraft *draft, const DnnFrame *picture, const DnnFrame *pattern);
