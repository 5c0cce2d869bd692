/* For the public accessors, whose opaque types are the engine's own under other names. */
#pragma once

#include <gst/dnn/dnn.h>

#include "src/results/results.h"

/* Fills an optional out argument. */
#define SET_OUT(pointer, value) ((pointer) ? (void)(*(pointer) = (value)) : (void)0)
