/* Seeded graphs made of the blocks of real vision networks, at sizes that no real one has: the
 * patterns that the passes and the backends fuse, and near misses of them. */
#pragma once

#include "src/graph/graph.h"

/* Not yet optimised. It has one input, and values that stay near 1. */
DnnGraph *random_network(guint32 seed);
