/* dnntool devices --check. */
#pragma once

#include <glib.h>

/* Holds each usable OpenCL device against the CPU, without using a cached verdict, and prints a
 * report. Returns whether all were right. */
gboolean dnn_run_self_test(void);
