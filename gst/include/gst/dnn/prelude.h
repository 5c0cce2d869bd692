/* What every public header needs. */
#pragma once

#include <gst/gst.h>

/* The library exports what carries this mark, and nothing else. */
#define GST_DNN_API extern __attribute__((visibility("default")))
