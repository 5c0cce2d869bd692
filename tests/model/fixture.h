/* Small networks whose answers a test dictates, and the means to run manifests on them. */
#pragma once

#include "src/cascade/cascade.h"
#include "src/graph/build.h"

#define DIMS(...) ((DnnShape){sizeof((int[]){__VA_ARGS__}) / sizeof(int), {__VA_ARGS__}})
#define FLOATS(...) ((const float[]){__VA_ARGS__})

/* A graph with an RGB input of this size and no outputs yet. */
DnnGraph *fixture_graph(int width, int height);

/* Adds an output that has these values whatever the picture. NULL stands for zeros. */
void fixture_output(DnnGraph *graph, const char *name, DnnShape shape, const float *values);

/* Adds an output with the mean red, green and blue of the input. */
void fixture_mean_output(DnnGraph *graph, const char *name);

/* Puts a softmax over the last axis behind the last output. */
void fixture_end_with_softmax(DnnGraph *graph);

/* JSON written with single quotes, to be freed. */
char *fixture_json(const char *text);

/* Loads a manifest, given without its version and outer braces, on a graph for each stage. If
 * DNNINFER_TEST_SEEDS names a folder, it is also saved there, for the fuzzer. */
DnnModel *fixture_model(const char *keys, DnnGraph *const *graphs, GError **error);

/* Asserts that fixture_model() fails with a message that matches the glob pattern. */
void fixture_refuses(const char *keys, DnnGraph *const *graphs, const char *pattern);

/* A job with the manifest's limits on a black frame, whose pixels last until the next call. */
DnnJob fixture_job(int width, int height);

/* Runs the job on the CPU, and returns its results. */
DnnResults *fixture_run(DnnModel *model, DnnJob *job);

/* All of the above for a manifest of one stage and a black frame. */
DnnResults *fixture_decode(const char *keys, DnnGraph *graph, int width, int height);

/* Writes a file in a folder that goes when the test ends, and returns its path, to be freed. */
char *fixture_file(const char *name, const char *contents, gssize length);

void fixture_assert_message(const GError *error, const char *pattern);

/* Asserts the objects' labels and confidences, as in "cat 0.90, dog 0.80". */
void fixture_assert_found(const DnnResults *results, const char *expected);

/* Of the pixels that belong to the object. */
DnnBox fixture_mask_bounds(const DnnObject *object);

#define assert_close(actual, expected) g_assert_cmpfloat_with_epsilon(actual, expected, 0.01)

#define assert_box(box, left, top, right, bottom)                                                  \
    G_STMT_START {                                                                                 \
        assert_close((box).x0, left);                                                              \
        assert_close((box).y0, top);                                                               \
        assert_close((box).x1, right);                                                             \
        assert_close((box).y1, bottom);                                                            \
    }                                                                                              \
    G_STMT_END

#define assert_point(point, at_x, at_y)                                                            \
    G_STMT_START {                                                                                 \
        assert_close((point).x, at_x);                                                             \
        assert_close((point).y, at_y);                                                             \
    }                                                                                              \
    G_STMT_END
