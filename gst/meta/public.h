/* For the public accessors, whose opaque types are the engine's own under other names. */
#pragma once

#include <gst/dnn/dnn.h>

#include "src/results/results.h"

/* Fills an optional out argument. */
#define SET_OUT(pointer, value) ((pointer) ? (void)(*(pointer) = (value)) : (void)0)

/* Far outside any frame, and small enough to stay finite through scaling. */
#define MAX_COORDINATE 1e9F

static inline gboolean is_coordinate(float value) {
    return ABS(value) <= MAX_COORDINATE;
}
