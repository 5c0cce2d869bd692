/* All that a pipeline delivers and reports, to be held against another's. */
#pragma once

#include "tests/infer/rig.h"

typedef struct {
    GPtrArray *frames;            /* GstBuffer, copied to ordinary memory, with their results */
    GPtrArray *errors, *warnings; /* "element: text"; a source's echo of an error is left out */
    const char *backend;          /* the first dnninfer's, at the end */
    guint n_returns;              /* how often dnninfer said that it was back on the device */
} Outcome;

/* Plays the elements into a sink, to the end or the first error, and frees them. */
Outcome *outcome_new(const char *format, ...) G_GNUC_PRINTF(1, 2);
Outcome *outcome_new_empty(void);
void outcome_free(Outcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outcome, outcome_free)

/* What differs, beyond rounding, in the objects, tensors or pixels of two frames; else NULL. */
const char *outcome_frame_differs(GstBuffer *frame, GstBuffer *expected);

/* Asserts that there are the same frames, and no error or warning. */
void outcome_assert_same(const Outcome *outcome, const Outcome *expected);

/* The values of a frame's first raw tensor. */
const float *outcome_tensor(GstBuffer *frame, gsize *count);
