/* Large allocations, whose sizes come from a model and so may fail. */
#pragma once

#include <glib.h>

#define DNN_CPU_ALIGNMENT 64

/* Aligned and not cleared; to be released with free(). */
void *dnn_cpu_allocate(size_t bytes, const char *purpose, GError **error);
