#include "src/base/zip.h"

#include <archive.h>
#include <archive_entry.h>

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_read_free)

static gboolean fail_to_read(Archive *archive, GError **error) {
    const char *cause = archive_error_string(archive);
    g_autofree char *valid = g_utf8_make_valid(cause ? cause : "no cause is known", -1);
    return dnn_fail(error, DNN_ERROR_INVALID, "this is no zip archive, or a damaged one (%s)",
                    g_strchomp(valid));
}

static gboolean seek_member(Archive *archive, GBytes *zip, const char *member, GError **error) {
    archive_read_support_format_zip_seekable(archive);
    int status =
        archive_read_open_memory(archive, g_bytes_get_data(zip, NULL), g_bytes_get_size(zip));
    struct archive_entry *entry = NULL;
    while (status == ARCHIVE_OK || status == ARCHIVE_WARN) {
        if (entry && g_strcmp0(archive_entry_pathname(entry), member) == 0)
            return TRUE;
        status = archive_read_next_header(archive, &entry);
    }
    return status == ARCHIVE_EOF
               ? dnn_fail(error, DNN_ERROR_NOT_FOUND, "no such file in the archive")
               : fail_to_read(archive, error);
}

/* The size in the archive's directory is not trusted. */
static gboolean read_member(Archive *archive, GString *bytes, gsize most, GError **error) {
    char block[1 << 16];
    la_ssize_t size = 0;
    while ((size = archive_read_data(archive, block, sizeof block)) > 0) {
        if ((gsize)size > most - bytes->len)
            return dnn_fail(error, DNN_ERROR_LIMIT,
                            "it unpacks to more than the limit of %zu bytes", most);
        g_string_append_len(bytes, block, size);
    }
    return size == 0 || fail_to_read(archive, error);
}

GBytes *dnn_zip_read(GBytes *zip, const char *member, gsize most, GError **error) {
    g_autoptr(Archive) archive = archive_read_new();
    g_autoptr(GString) bytes = g_string_new(NULL);
    return seek_member(archive, zip, member, error) && read_member(archive, bytes, most, error)
               ? g_string_free_to_bytes(g_steal_pointer(&bytes))
               : NULL;
}

gboolean dnn_zip_find(GBytes *zip, const char *member, GError **error) {
    g_autoptr(Archive) archive = archive_read_new();
    return seek_member(archive, zip, member, error);
}
