#include "src/base/error.h"

G_DEFINE_QUARK(dnn_error, dnn_error)
