#include "src/import/file.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#include "src/graph/error.h"
#include "src/graph/limits.h"

static gboolean check_file(const char *path, GError **error) {
    GStatBuf status;
    if (g_stat(path, &status) != 0) {
        const char *reason = g_strerror(errno);
        return dnn_fail(error, DNN_ERROR_NOT_FOUND, "%s", reason);
    }
    if (!S_ISREG(status.st_mode))
        return dnn_fail(error, DNN_ERROR_INVALID, "this is a %s; expected a file",
                        S_ISDIR(status.st_mode) ? "folder" : "device or a pipe");
    if (status.st_size > DNN_MAX_FILE_BYTES)
        return dnn_fail(error, DNN_ERROR_LIMIT,
                        "the file has %" G_GINT64_FORMAT " bytes; the limit is %d",
                        (gint64)status.st_size, DNN_MAX_FILE_BYTES);
    return TRUE;
}

/* A copy, not a mapping: that would crash the process if the file were rewritten meanwhile. */
GBytes *dnn_read_file(const char *path, GError **error) {
    g_autoptr(GError) failure = NULL;
    char *data;
    gsize size;
    if (!check_file(path, error))
        return NULL;
    if (g_file_get_contents(path, &data, &size, &failure))
        return g_bytes_new_take(data, size);
    g_set_error_literal(error, DNN_ERROR,
                        failure->code == G_FILE_ERROR_NOMEM ? DNN_ERROR_LIMIT : DNN_ERROR_NOT_FOUND,
                        failure->message);
    return NULL;
}

static const char *describe_impostor(const char *text) {
    static const struct {
        const char *start, *description;
    } impostors[] = {
        {"version https://git-lfs", "a Git LFS pointer, not a model; run `git lfs pull`"},
        {"<!doctype", "an HTML page, not a model; download the raw file"},
        {"<html", "an HTML page, not a model; download the raw file"},
        {"<?xml", "an XML document, not an ONNX, TFLite or Caffe model"},
        {"PK\3\4", "a zip archive, such as a PyTorch checkpoint; unpack it, or export it to ONNX"},
        {"\x1f\x8b\x08", "a gzip archive, not a model; unpack it"},
        {"\x89HDF", "an HDF5 file, such as a Keras model; export it to TFLite or ONNX"},
    };
    if (g_str_has_prefix(text, "\xef\xbb\xbf"))
        text += 3;
    text += strspn(text, " \t\r\n");
    for (size_t i = 0; i < G_N_ELEMENTS(impostors); i++)
        if (g_ascii_strncasecmp(text, impostors[i].start, strlen(impostors[i].start)) == 0)
            return impostors[i].description;
    return NULL;
}

GBytes *dnn_read_model_file(const char *path, GError **error) {
    g_autoptr(GBytes) bytes = dnn_read_file(path, error);
    if (!bytes)
        return NULL;
    /* g_file_get_contents() has put a zero after the data. */
    const char *problem = g_bytes_get_size(bytes) ? describe_impostor(g_bytes_get_data(bytes, NULL))
                                                  : "an empty file";
    if (!problem)
        return g_steal_pointer(&bytes);
    g_set_error(error, DNN_ERROR, DNN_ERROR_INVALID, "this is %s", problem);
    return NULL;
}

gboolean dnn_has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && g_ascii_strcasecmp(dot, extension) == 0;
}
