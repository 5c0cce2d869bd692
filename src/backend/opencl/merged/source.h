/* Writes the program of a merged launch, and the arguments that its steps read from a table. */
#pragma once

#include "src/backend/opencl/driver/step.h"

bool dnn_cl_step_has_mergeable_kernel(const DnnClStep *step);

/* A part of the program, to be freed: the step's kernel under its macros, and a function that calls
 * it. Steps that give the same text share a part. */
char *dnn_cl_part_text(const DnnClStep *step);

/* The whole program, to be freed. A part's number is its index in `parts`. */
char *dnn_cl_merged_text(const GPtrArray *parts);

/* Appends the step's arguments to `table`, where its part looks for them, and returns where they
 * start. `pool` maps each buffer of constants to its offset. */
guint dnn_cl_append_arguments(GByteArray *table, const DnnClStep *step, const DnnClRequest *request,
                              GHashTable *pool);
