/* Draws masks. */
#pragma once

#include "src/draw/canvas.h"

/* Adds a patch that tints the mask of one of the results' objects in a colour, 0xRRGGBB. */
void dnn_tint_mask(DnnCanvas *canvas, const DnnResults *results, const DnnObject *object,
                   guint32 color);
