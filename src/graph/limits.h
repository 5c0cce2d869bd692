/* How large a model may be. The limits lie well above real use; they keep the index arithmetic of
 * the kernels within an int, and a damaged file from taking all memory or time. */
#pragma once

#include <glib.h>

#define DNN_MAX_FILE_BYTES G_MAXINT32
#define DNN_MAX_NODES 65536   /* the layout pass holds the old and the new ones at once */
#define DNN_MAX_OPERANDS 4096 /* of one node */
#define DNN_MAX_TENSORS (8 * DNN_MAX_NODES)
#define DNN_MAX_ELEMENTS (1 << 28) /* in one tensor */
#define DNN_MAX_WINDOW 16384       /* a window's size, stride, dilation and padding */
#define DNN_MAX_INDEX (1 << 24)    /* an axis that is sorted or gathered: floats hold the indices */
/* All constants of a graph while it is loaded, those that folding makes included. */
#define DNN_MAX_CONSTANT_BYTES (G_GUINT64_CONSTANT(4) << 30)
/* Arithmetic steps spent on folding constants. */
#define DNN_MAX_FOLDING_WORK (G_GUINT64_CONSTANT(1) << 30)
#define DNN_MAX_ARENA_BYTES (G_GUINT64_CONSTANT(8) << 30)
