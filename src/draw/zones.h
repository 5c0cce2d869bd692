/* Draws zones and their counts. */
#pragma once

#include "src/draw/sheet.h"

/* A polygon is dashed while it is empty. A line has an arrowhead that points forward. */
void dnn_draw_zone(const DnnSheet *sheet, const DnnZone *zone);
void dnn_draw_zone_counts(const DnnSheet *sheet, const DnnZone *zone);

/* Such as "gate  ↓ 3  ↑ 1", forward first, or "lot  2 inside · 5 entered"; to be freed. */
char *dnn_zone_caption(const DnnZone *zone);
