#include "src/tool/session.h"

#define MAX_THREADS 1024

static int choose(const char *option, const char *value, const char *const words[3],
                  GError **error) {
    for (int i = 0; i < 3; i++)
        if (g_ascii_strcasecmp(value, words[i]) == 0)
            return i;
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "%s is '%s'; expected %s, %s or %s", option, value, words[0], words[1], words[2]);
    return -1;
}

static gboolean set_backend(const char *option, const char *value, gpointer data, GError **error) {
    static const char *const words[] = {
        [DNN_BACKEND_AUTO] = "auto", [DNN_BACKEND_OPENCL] = "opencl", [DNN_BACKEND_CPU] = "cpu"};
    int choice = choose(option, value, words, error);
    ((DnnSession *)data)->kind = MAX(choice, 0);
    return choice >= 0;
}

static gboolean set_precision(const char *option, const char *value, gpointer data,
                              GError **error) {
    static const char *const words[] = {[DNN_PRECISION_AUTO] = "auto",
                                        [DNN_PRECISION_FP32] = "fp32",
                                        [DNN_PRECISION_FP16] = "fp16"};
    int choice = choose(option, value, words, error);
    ((DnnSession *)data)->options.precision = MAX(choice, 0);
    return choice >= 0;
}

static gboolean set_threads(const char *option, const char *value, gpointer data, GError **error) {
    gint64 threads = 0;
    gboolean valid = g_ascii_string_to_signed(value, 10, 0, MAX_THREADS, &threads, NULL);
    if (!valid)
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "%s is '%s'; expected 0 to %d",
                    option, value, MAX_THREADS);
    ((DnnSession *)data)->options.threads = (int)threads;
    return valid;
}

static gboolean set_low_memory(G_GNUC_UNUSED const char *option, G_GNUC_UNUSED const char *value,
                               gpointer data, G_GNUC_UNUSED GError **error) {
    ((DnnSession *)data)->options.low_memory = true;
    return TRUE;
}

GOptionContext *dnn_session_new_context(DnnSession *session, const GOptionEntry *entries) {
    const GOptionEntry backend_entries[] = {
        {"backend", 0, 0, G_OPTION_ARG_CALLBACK, set_backend, "auto, opencl or cpu", "NAME"},
        {"device", 0, 0, G_OPTION_ARG_STRING, &session->device,
         "An index from 'dnntool devices', or part of a name", "DEVICE"},
        {"precision", 0, 0, G_OPTION_ARG_CALLBACK, set_precision, "auto, fp32 or fp16", "NAME"},
        {"threads", 0, 0, G_OPTION_ARG_CALLBACK, set_threads, "For the CPU; 0: all cores", "N"},
        {"low-memory", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, set_low_memory,
         "Use no scratch space and no enlarged weights", NULL},
        {0},
    };
    GOptionContext *context = g_option_context_new("MODEL");
    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, session, NULL);
    g_option_group_add_entries(group, entries);
    g_option_group_add_entries(group, backend_entries);
    g_option_context_set_main_group(context, group);
    return context;
}

gboolean dnn_session_open(DnnSession *session, DnnGraph *graph, GError **error) {
    session->backend =
        dnn_backend_open(session->kind, session->device, &session->options, NULL, error);
    g_autoptr(DnnNetwork) network =
        session->backend ? dnn_network_new(session->backend, graph, error) : NULL;
    session->request = network ? dnn_request_new(network, 1, error) : NULL;
    return session->request != NULL;
}

gboolean dnn_session_write(DnnSession *session, const GPtrArray *inputs, GError **error) {
    for (guint i = 0; i < inputs->len; i++)
        if (!dnn_request_write(session->request, 0, (int)i, inputs->pdata[i], error))
            return FALSE;
    return TRUE;
}

void dnn_session_clear(DnnSession *session) {
    g_clear_pointer(&session->request, dnn_request_free);
    g_clear_pointer(&session->backend, dnn_backend_unref);
    g_clear_pointer(&session->device, g_free);
}
