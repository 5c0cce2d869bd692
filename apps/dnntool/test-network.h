/* A small seeded network with the kinds of layer that real models have. */
#pragma once

#include "src/graph/graph.h"

DnnGraph *dnn_test_network_new(GError **error);
