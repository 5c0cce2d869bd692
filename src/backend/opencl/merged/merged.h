/* Runs of a network's steps that share one launch, on NVIDIA's GPUs: see merged/launch.cl. At a
 * few microseconds a layer, launching is otherwise most of a network's time. */
#pragma once

#include "src/backend/opencl/driver/step.h"

typedef struct {
    const DnnClStep *step;
    guint index; /* among the network's steps */
    int level, part;
    cl_uint constants, constant_bytes; /* in the pool */
} DnnClMergedRow;

typedef struct DnnClMerged {
    guint index;         /* among the network's merged launches */
    guint first;         /* of the network's steps; the others follow it */
    GArray *rows;        /* DnnClMergedRow, by level */
    DnnClStep *launch;   /* the program and its groups; it has no arguments */
    cl_mem pool;         /* all its steps' constants; the network owns it */
    GHashTable *offsets; /* from the buffer that each of those had, to its place in the pool */
} DnnClMerged;

/* Merges what it can of the network's steps. Those are then never built or bound by themselves. */
gboolean dnn_cl_merge_steps(DnnClNetwork *network, GError **error);
void dnn_cl_merged_free(DnnClMerged *merged);

static inline DnnClMergedRow *dnn_cl_merged_row(const DnnClMerged *merged, guint row) {
    return &g_array_index(merged->rows, DnnClMergedRow, row);
}
