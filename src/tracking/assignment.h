/* The optimal assignment of rows to columns, where few pairs are possible. */
#pragma once

#include "src/tracking/pairs.h"

/* Chooses among `pairs`, which are in the order of their rows and have positive gains, so that no
 * row or column is used twice and the sum of the gains is the largest possible. Sets `chosen` to
 * each row's column, or -1. */
void dnn_assign(const DnnPair *pairs, int n_pairs, int n_rows, int n_columns, int *chosen);
