/* What the libFuzzer targets share. Each defines LLVMFuzzerTestOneInput(). */
#pragma once

#include <stdint.h>

#include "src/import/import.h"

/* Divides an input that stands for two files. */
#define TARGET_SEPARATOR '\f'

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The length of the first of two parts; `*rest` and `*rest_size` get the second. */
size_t target_split(const uint8_t *data, size_t size, const uint8_t **rest, size_t *rest_size);

/* Writes a file in a folder that goes when the process ends. Returns its path, to be freed. */
char *target_save(const char *name, const uint8_t *data, size_t size);

/* Either there is a result, or an error that GStreamer could post. */
void target_check_outcome(bool has_result, const GError *error);

/* Imports the model and prepares it for the CPU. Runs it too, if that is quick. */
void target_load_model(const char *path);
