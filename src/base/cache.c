#include "src/base/cache.h"

#include <string.h>

/* A file is the SHA-256 of its contents, in hexadecimal, and then the contents. Drivers crash on
 * a damaged binary, so it must be caught before they see it. */
#define DIGEST_LENGTH 64

static char *path_of(const char *kind, const char *key) {
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    return g_build_filename(g_get_user_cache_dir(), "dnninfer", kind, name, NULL);
}

GBytes *dnn_cache_load(const char *kind, const char *key) {
    g_autofree char *path = path_of(kind, key);
    g_autofree char *file = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &file, &size, NULL) || size <= DIGEST_LENGTH)
        return NULL;
    const guchar *contents = (guchar *)file + DIGEST_LENGTH;
    size -= DIGEST_LENGTH;
    g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256, contents, size);
    return memcmp(digest, file, DIGEST_LENGTH) == 0 ? g_bytes_new(contents, size) : NULL;
}

void dnn_cache_store(const char *kind, const char *key, const void *data, size_t size) {
    g_autofree char *path = path_of(kind, key);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256, data, size);
    g_autoptr(GString) file = g_string_append_len(g_string_new(digest), data, (gssize)size);
    if (g_mkdir_with_parents(folder, 0700) == 0)
        g_file_set_contents_full(path, file->str, (gssize)file->len, G_FILE_SET_CONTENTS_CONSISTENT,
                                 0600, NULL);
}
