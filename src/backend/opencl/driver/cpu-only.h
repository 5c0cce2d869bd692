/* Remembers on disk that the installed drivers offer CPUs and no GPU. A driver cannot be unloaded,
 * and a CPU's takes some 70 MB, so a process that wants only a GPU had better never load it. */
#pragma once

#include <stdbool.h>

/* Whether that was found before, with the same drivers, GPU device files and environment. */
bool dnn_cl_is_known_cpu_only(void);

/* Notes what the drivers have answered. `n_platforms` counts those that have a device. */
void dnn_cl_note_drivers(int n_platforms, bool has_device, bool has_gpu);
