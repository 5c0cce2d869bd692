/* Places the objects' labels so that none covers another, or buries a small object. */
#pragma once

#include "src/draw/sheet.h"

/* The first objects choose first. A label that has no room is made smaller if `may_shrink`, then
 * shortened to the object's track or class, and else left out. `format` may be NULL. */
void dnn_draw_labels(DnnSheet sheet, const DnnResults *results, const char *format,
                     bool may_shrink);
