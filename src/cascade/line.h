/* A line of text that is too long for the network is read in overlapping pieces. Their steps are
 * joined before they are decoded, so a character on a seam is read once. */
#pragma once

#include "src/cascade/stage.h"

/* Aims the crop at the region and appends it, or its pieces. */
void dnn_line_add_crops(DnnCrop crop, DnnRegion region, GArray *crops);

/* Keeps a piece's own steps. After the last piece, returns true and sets `line` to them all. */
bool dnn_line_join(const DnnCrop *crop, const DnnCandidates *steps, DnnCandidates *line);
