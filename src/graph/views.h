/* The planner's first half: which tensors can lie inside others. */
#pragma once

#include "src/graph/plan.h"

typedef struct {
    int owner;     /* the tensor whose memory this one uses; itself, or -1 for no memory */
    size_t offset; /* elements */
    int pitch;
} DnnHome;

/* Returns each tensor's home, by tensor index and to be freed, and marks in `in_place` the copies
 * that this saves. */
DnnHome *dnn_find_homes(const DnnGraph *graph, const DnnPlanOptions *options, bool **in_place);

static inline size_t dnn_plan_element_size(const DnnPlanOptions *options, int tensor) {
    return dnn_storage_size(options->storage ? options->storage[tensor] : DNN_STORAGE_F32);
}

static inline bool dnn_plan_joins_next(const DnnPlanOptions *options, guint node) {
    return options->needs && options->needs[node].fuses_with_next;
}

static inline int dnn_plan_deferred_to(const DnnPlanOptions *options, guint node) {
    return options->needs ? options->needs[node].deferred_to : 0;
}
