/* A line of text that is too long for the network is read in overlapping pieces. Their steps are
 * joined before they are decoded, so a character on a seam is read once. */
#pragma once

#include "src/backend/types.h"
#include "src/cascade/region.h"

/* A DnnSampling for each piece: `input`, with its transform and its padding. `window` gets what
 * dnn_region_aim() returns for the first. */
GArray *dnn_line_cut(DnnRegion region, const DnnFrame *frame, DnnSampling input, DnnBox *window);

/* Appends a piece's own steps to the floats of `line`, and returns all so far. */
DnnCandidates dnn_line_join(GArray *line, int piece, int n_pieces, const DnnCandidates *steps);
