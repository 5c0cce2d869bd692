/* The two halves of a blur in plain C: the truth for every other implementation. */
#pragma once

#include "kernels/blur.h"

/* Of n samples in c cells, cell k starts at sample k * n / c. Means are rounded to the nearest. */
void dnn_reference_blur_measure(const DnnPicture *picture, DnnBlurArea area, DnnBlurMeans *means);

/* Overwrites the area, and reads none of it. */
void dnn_reference_blur_paint(const DnnPicture *picture, DnnBlurArea area,
                              const DnnBlurMeans *means);
