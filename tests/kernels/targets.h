/* What the kernel checker holds against the reference: a backend with its options. */
#pragma once

#include "src/backend/backend.h"

typedef struct CheckTarget CheckTarget;

struct CheckTarget {
    const char *name;
    const char *need; /* see skip.h; NULL for a CPU level */
    /* Called once. An error makes the target's tests skip. */
    DnnBackend *(*open)(const CheckTarget *target, GError **error);
    const void *data; /* for `open` */
    DnnBackendOptions options;
    double tolerance; /* of a value's error over 1 + its size */

    /* Runs every graph both on dense tensors and on views. Otherwise the graphs take turns, which
     * spares a device half of its compiling, and the sweep of sizes is left out. */
    bool thorough;
    /* Optional: another target, whose results must be the same bit for bit. */
    const CheckTarget *twin;
    /* Optional: kernel names, up to a NULL, that the graphs must reach between them. */
    const char *const *kernels;
    /* Optional: the only tests to run unless others are named, up to a NULL. */
    const char *const *cases;
};

/* Each backend's file appends pointers to its targets, which outlive the tests. */
void check_add_cpu_targets(GPtrArray *targets);
void check_add_opencl_targets(GPtrArray *targets);
