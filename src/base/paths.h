/* Where manifests, models and labels are looked for. All results are to be freed. */
#pragma once

#include "src/base/error.h"

/* $XDG_DATA_HOME/dnninfer/models, which need not exist. */
char *dnn_download_folder(void);

/* Looks for `name` as a path, then in DNNINFER_MODEL_PATH, then among the installed manifests. */
char *dnn_find_manifest(const char *name, GError **error);

/* Looks for a file that a manifest names: beside it, then in DNNINFER_MODEL_PATH, then among the
 * downloads. */
char *dnn_find_beside(const char *manifest_path, const char *name, GError **error);
