/* Which steps of a network may run at the same time. */
#pragma once

#include "src/backend/opencl/driver/step.h"

/* Gives each of these consecutive steps the lowest level, from 0, that is above those of all
 * earlier steps that write memory which it uses, or use memory which it writes. The arena is one
 * block. */
void dnn_cl_assign_levels(DnnClStep *const *steps, guint count, int *levels);
