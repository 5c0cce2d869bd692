/* Builds a small seeded graph and checks a backend's results for it. */
#pragma once

#include "tests/kernels/check.h"

#define SHAPE(...) ((DnnShape){sizeof((int[]){__VA_ARGS__}) / sizeof(int), {__VA_ARGS__}})

typedef struct {
    DnnGraph *graph;
    GRand *random;
    /* Operands are channels amid NaNs, and the result lies between guard channels. */
    bool views;
    GArray *margins; /* int: the NaN channels on each side of each input */
} Builder;

/* Adds the nodes under test and returns their result. */
typedef DnnTensor *BuildFunc(Builder *builder, const void *data);

/* A computed tensor of values from -2 to 2. */
DnnTensor *build_operand(Builder *builder, DnnShape shape);
/* Values from -range to range. */
DnnTensor *build_constant(Builder *builder, DnnShape shape, double range);
DnnTensor *build_node(Builder *builder, DnnOp op, DnnParams params, DnnTensor *const *inputs,
                      int n_inputs);

/* Runs a batch on memory that a run on NaNs has poisoned, then again, and on the target's twin. */
void check_graph(const Check *check, BuildFunc *build, const void *data);

DnnRequest *check_new_request(DnnBackend *backend, DnnGraph *graph, int n_slots);
/* Counts the request's kernels as reached. */
void check_note_steps(const Check *check, DnnRequest *request, bool timed);

/* A request for a graph whose outputs are copies of its inputs. */
DnnRequest *check_copying_request(const Check *check, const DnnShape *shapes, int n_shapes,
                                  int n_slots);

/* Ends the program on an error, after which a test could only crash. */
void check_succeeded(const GError *error);
