/* Points against the outline of a zone. */
#pragma once

#include <stdbool.h>

#include "src/results/results.h"

typedef struct {
    const DnnPoint *points;
    int count;
    bool closed;
} DnnOutline;

/* How often the step passes from the outline's left to its right, less how often the other way. */
int dnn_outline_crossings(DnnOutline outline, DnnPoint from, DnnPoint to);
bool dnn_outline_contains(DnnOutline outline, DnnPoint point);
/* With x multiplied by `stretch`. */
double dnn_outline_distance(DnnOutline outline, DnnPoint point, double stretch);
/* Whether two of its edges pass through each other. */
bool dnn_outline_is_tangled(DnnOutline outline);
/* Whether it has no area if it is closed, or else no length. */
bool dnn_outline_is_degenerate(DnnOutline outline);
