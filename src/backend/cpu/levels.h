/* The CPU levels of this build, and the choice among them. */
#pragma once

#include <glib.h>

#include "kernels/cpu/level.h"

/* The best level that the processor and DNNINFER_CPU allow, with its extensions. Fails if that
 * names no level. */
gboolean dnn_cpu_choose_level(DnnCpuLevel *level, GError **error);
