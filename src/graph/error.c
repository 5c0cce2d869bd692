#include "src/graph/error.h"

G_DEFINE_QUARK(dnn_error, dnn_error)
