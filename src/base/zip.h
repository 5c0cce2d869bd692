/* Reads from a zip archive in memory, which may follow other data in its file. */
#pragma once

#include "src/base/error.h"

/* A member's bytes, with a zero after them. It fails with DNN_ERROR_NOT_FOUND if there is no such
 * member, and refuses one of more than `most` bytes. Errors leave it to the caller to name both. */
GBytes *dnn_zip_read(GBytes *zip, const char *member, gsize most, GError **error);
/* Fails likewise, but unpacks nothing. */
gboolean dnn_zip_find(GBytes *zip, const char *member, GError **error);
