/* Files under $XDG_CACHE_HOME/dnninfer. Any of them may be missing, and none is ever half-written
 * or damaged when it is read. Safe from any thread and any number of processes. */
#pragma once

#include <glib.h>

/* `kind` is a folder. `key` is any text that holds all that the contents depend on. Returns NULL
 * if nothing sound is stored. */
GBytes *dnn_cache_load(const char *kind, const char *key);

/* Does nothing where the cache cannot be written. */
void dnn_cache_store(const char *kind, const char *key, const void *data, size_t size);
