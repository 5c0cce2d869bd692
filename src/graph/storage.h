/* How a backend stores each tensor. A kernel converts what it loads and stores, so the border
 * between two types needs no node. */
#pragma once

#include "src/graph/graph.h"

typedef enum { DNN_STORAGE_F32, DNN_STORAGE_F16, DNN_STORAGE_BYTES } DnnStorage;

static inline int dnn_storage_size(DnnStorage storage) {
    return storage == DNN_STORAGE_BYTES ? 1 : storage == DNN_STORAGE_F16 ? 2 : 4;
}

/* Returns a type for each tensor, by index and to be freed. `narrow` is the type in which the
 * backend's convolutions are fastest, and goes to the tensors that lead to one. These stay F32:
 * constants, outputs and state, what follows the last convolution, indices and coordinates with the
 * arithmetic that makes them, and squares and sums that could overflow. A tensor that has a
 * byte format is stored in bytes. */
DnnStorage *dnn_choose_storage(const DnnGraph *graph, DnnStorage narrow);
