#include <curl/curl.h>
#include <stdio.h>
#include <unistd.h>

#include "apps/dnntool/fetch.h"
#include "config.h"

#define STALL_SECONDS 60L

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)

static size_t receive(char *data, size_t size, size_t count, void *array) {
    GByteArray *bytes = array;
    if (size * count > DNN_MAX_DOWNLOAD_BYTES - bytes->len)
        return 0;
    g_byte_array_append(bytes, (guint8 *)data, size * count);
    return size * count;
}

static int show_progress(G_GNUC_UNUSED void *data, curl_off_t total, curl_off_t done,
                         G_GNUC_UNUSED curl_off_t upload_total, G_GNUC_UNUSED curl_off_t uploaded) {
    if (total > 0)
        fprintf(stderr, "\r  %.1f of %.1f MB ", (double)done / 1e6, (double)total / 1e6);
    else if (done > 0)
        fprintf(stderr, "\r  %.1f MB ", (double)done / 1e6);
    return 0;
}

GBytes *dnn_fetch_url(const char *url, GError **error) {
    static const char *const schemes[] = {"http", "https", "file", NULL};
    const char *scheme = g_uri_peek_scheme(url);
    if (!scheme || !g_strv_contains(schemes, scheme)) {
        g_set_error(error, DNN_ERROR, DNN_ERROR_INVALID, "%s: expected an http, https or file URL",
                    url);
        return NULL;
    }

    g_autoptr(GByteArray) bytes = g_byte_array_new();
    char cause[CURL_ERROR_SIZE] = "";
    gboolean on_terminal = isatty(STDERR_FILENO);
    g_autoptr(CURL) curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "dnntool/" DNN_VERSION);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, STALL_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, STALL_SECONDS);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, bytes);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, show_progress);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, (long)!on_terminal);
    CURLcode code = curl_easy_perform(curl);
    if (on_terminal)
        fputc('\n', stderr);

    if (code == CURLE_OK)
        return g_byte_array_free_to_bytes(g_steal_pointer(&bytes));
    if (code == CURLE_WRITE_ERROR)
        g_set_error(error, DNN_ERROR, DNN_ERROR_LIMIT, "%s: larger than 2 GiB", url);
    else
        g_set_error(error, DNN_ERROR, DNN_ERROR_NOT_FOUND, "%s: %s", url,
                    *cause ? cause : curl_easy_strerror(code));
    return NULL;
}
