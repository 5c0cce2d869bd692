/* Small ONNX models, written beside the tiny ones. Each has a manifest NAME.json and a file
 * NAME.onnx, whose batch and picture size are open. */
#pragma once

#include <glib.h>

/* Every kind of convolution, with 3, 5 and 17 channels among others, on 32x32. */
void networks_write_layers(const char *name);

/* 3x3 convolutions with 143 MB of weights in all. */
void networks_write_deep(const char *name);

/* The average of a 64x64 picture's red bytes, plus `offset`, between two convolutions. */
void networks_write_average(const char *name, float offset);

/* The largest square in each channel, on a picture of that side. It needs two
 * tensors of the picture's size at once. */
void networks_write_squares(const char *name, int side);

/* A 4x4 picture's bytes, reshaped to `dims` (-1 ends them): NaN for a byte below 64, infinity
 * above 152. `decoder` is the manifest's object, with ' for ". */
void networks_write_wild(const char *name, const int *dims, const char *decoder);

/* The picture's bytes times 1000, which is more than a half holds, and then divided again. */
void networks_write_overflow(const char *name);

/* Rounds a convolution's results and picks the largest, among many that are equal. */
void networks_write_ties(const char *name);
