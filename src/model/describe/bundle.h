/* MediaPipe's .task files, which are zip archives of TFLite models. */
#pragma once

#include <stdbool.h>

#include "src/base/error.h"

bool dnn_is_bundle(const char *name);

/* The manifest for the networks in a bundle, to be freed. */
char *dnn_bundle_manifest(const char *path, GError **error);
