/* The places that `dnntool fetch` gets files from. What they return is not yet checked. */
#pragma once

#include "src/base/error.h"

/* Files are held in memory until their hash is known to be right. */
#define DNN_MAX_DOWNLOAD_BYTES ((gsize)G_MAXINT)

/* Takes http, https and file URLs. Shows its progress on a terminal. */
GBytes *dnn_fetch_url(const char *url, GError **error);

/* Reads one file of the wheel "name==version". pip puts that under `scratch`, unless an earlier
 * call has, and writes nowhere else. Nothing in the wheel is run. */
GBytes *dnn_fetch_from_wheel(const char *wheel, const char *member, const char *scratch,
                             GError **error);
