/* Seeded graphs and values for the tests of the passes and the planner. */
#pragma once

#include "src/graph/build.h"

#define SHAPE(...) (&(DnnShape){sizeof((int[]){__VA_ARGS__}) / sizeof(int), {__VA_ARGS__}})

/* A builder on a new graph. */
DnnBuilder sample_builder(void);
DnnTensor *sample_input(DnnBuilder *b, const DnnShape *shape);
/* Values from -1 to 1 that depend on the tensor's index alone. */
DnnTensor *sample_constant(DnnBuilder *b, const DnnShape *shape);
/* Keeps the image's size. */
DnnTensor *sample_conv(DnnBuilder *b, DnnTensor *x, int size, int channels);
/* Makes `output` an output, checks that nothing failed and hands over the graph. */
DnnGraph *sample_finish(DnnBuilder *b, DnnTensor *output);

/* A few dozen nodes of all kinds but the host's, with one input and several outputs. */
DnnGraph *sample_random_graph(guint32 seed);

/* The first input's values, in the layout of its tensor; the same whatever that is. To be freed. */
float *sample_values(const DnnGraph *graph);
/* The reference's outputs for those values, as arrays of floats. */
GPtrArray *sample_results(const DnnGraph *graph);
void sample_assert_close(const float *found, const float *expected, const DnnShape *shape);
void sample_assert_says(const GError *error, const char *words);
