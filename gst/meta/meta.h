/* The layout of the result meta. Only the library registers it, so that the plugin and
 * applications share one type. */
#pragma once

#include <gst/dnn/meta.h>

#include "src/results/results.h"

struct GstDnnMeta {
    GstMeta parent;
    DnnResults *results; /* owned; NULL only in a meta that somebody else added by its info */
};
