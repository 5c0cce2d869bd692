/* A backdrop in plain C: the truth for every other implementation. */
#pragma once

#include "kernels/backdrop.h"

/* Makes the grid of a backdrop that has none. `scratch` is as large. */
void dnn_backdrop_measure(const DnnPicture *picture, const DnnBackdrop *backdrop, uint16_t *scratch,
                          uint16_t *grid);

void dnn_backdrop_paint(const DnnPicture *picture, const DnnBackdrop *backdrop,
                        const uint16_t *grid);
