#include "gst/elements/publish/line-file.h"

#include <errno.h>
#include <stdio.h>

#include "gst/elements/publish/sigpipe.h"

struct GstDnnLineFile {
    FILE *stream;
    char *name;
};

static gboolean fail(GError **error, GstResourceError code, const char *name, int cause) {
    gboolean full = cause == ENOSPC || cause == EDQUOT;
    g_set_error(error, GST_RESOURCE_ERROR, full ? GST_RESOURCE_ERROR_NO_SPACE_LEFT : code,
                "cannot write to %s: %s", name, g_strerror(cause));
    return FALSE;
}

GstDnnLineFile *gst_dnn_line_file_open(const char *path, GError **error) {
    FILE *stream = path ? fopen(path, "we") : stdout;
    if (!stream) {
        fail(error, GST_RESOURCE_ERROR_OPEN_WRITE, path, errno);
        return NULL;
    }
    GstDnnLineFile *file = g_new(GstDnnLineFile, 1);
    *file = (GstDnnLineFile){stream, g_strdup(path ? path : "standard output")};
    return file;
}

void gst_dnn_line_file_close(GstDnnLineFile *file) {
    /* Every line was flushed, and any failure reported then. */
    if (file->stream != stdout)
        (void)fclose(file->stream);
    g_free(file->name);
    g_free(file);
}

gboolean gst_dnn_line_file_write(GstDnnLineFile *file, const char *line, GError **error) {
    sigset_t sigpipe = gst_dnn_sigpipe_set();
    sigset_t before;
    pthread_sigmask(SIG_BLOCK, &sigpipe, &before);
    /* One call per line keeps the lines of several elements on stdout apart. */
    gboolean written = fprintf(file->stream, "%s\n", line) >= 0 && fflush(file->stream) == 0;
    int cause = errno;
    if (!written && cause == EPIPE)
        sigtimedwait(&sigpipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return written || fail(error, GST_RESOURCE_ERROR_WRITE, file->name, cause);
}
