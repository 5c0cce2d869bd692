#include "apps/dnntool/self-test.h"

#include <stdio.h>
#include <sys/utsname.h>

#include "apps/dnntool/test-network.h"
#include "config.h"
#include "src/backend/verify/network.h"
#include "src/backend/verify/verify.h"

/* A line is started before its check, so that it shows where a driver crashed. */
static void start_line(const char *name) {
    printf("  %-6s", name);
    (void)fflush(stdout);
}

static gboolean finish_line(const DnnVerdict *verdict, const GError *error) {
    if (error)
        printf("FAILED: %s\n", error->message);
    else if (!dnn_verdict_is_good(verdict))
        printf("WRONG: %s\n", verdict->fault);
    else
        printf("ok, worst error %.1e\n", MAX(verdict->kernel_error, verdict->output_error));
    return !error && dnn_verdict_is_good(verdict);
}

static gboolean check_network(DnnClContext *context, DnnPrecision precision) {
    start_line(dnn_precision_name(precision));
    g_autoptr(GError) error = NULL;
    g_autoptr(DnnGraph) graph = dnn_test_network_new(&error);
    g_autoptr(DnnBackend) backend =
        graph ? dnn_cl_backend_new(context, &(DnnBackendOptions){.precision = precision}, &error)
              : NULL;
    g_autoptr(DnnNetwork) network = backend ? dnn_network_new(backend, graph, &error) : NULL;
    DnnVerdict verdict = {0};
    if (network)
        dnn_verify_network(network, NULL, &verdict, &error);
    return finish_line(&verdict, error);
}

static gboolean check_drawing(DnnClContext *context, DnnDrawing drawing) {
    start_line(drawing == DNN_DRAWING_BLUR ? "blur" : "blend");
    g_autoptr(GError) error = NULL;
    g_autoptr(DnnBackend) backend = dnn_cl_backend_new(context, NULL, &error);
    DnnVerdict verdict = {0};
    if (backend)
        dnn_verify_drawing(backend, drawing, &verdict, &error);
    return finish_line(&verdict, error);
}

static gboolean check_device(const char *index) {
    g_autoptr(GError) error = NULL;
    g_autoptr(DnnClContext) context = dnn_cl_context_open(index, &error);
    if (!context) {
        printf("Device %s: ", index);
        return finish_line(NULL, error);
    }
    g_auto(GStrv) parts = g_strsplit(dnn_cl_context_identity(context), "\n", -1);
    g_autofree char *line = g_strjoinv(", ", parts);
    printf("Device %s: %s\n", index, line);
    int n_right = check_network(context, DNN_PRECISION_FP32);
    n_right += check_network(context, DNN_PRECISION_FP16);
    n_right += check_drawing(context, DNN_DRAWING_BLUR);
    n_right += check_drawing(context, DNN_DRAWING_BLEND);
    return n_right == 4;
}

gboolean dnn_run_self_test(void) {
    struct utsname system = {0};
    uname(&system);
    g_autofree char *distribution = g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME);
    printf("\nSelf-test of dnntool %s on %s, %s %s, %s\n", DNN_VERSION,
           distribution ? distribution : "an unknown distribution", system.sysname, system.release,
           system.machine);
    g_auto(GStrv) devices = dnn_cl_list_usable();
    gboolean all_right = TRUE;
    for (char **index = devices; *index; index++)
        all_right = check_device(*index) && all_right;
    puts(!*devices   ? "There is no device to check."
         : all_right ? "Every device gave the CPU's results."
                     : "A device did not give the CPU's results. Please report this, with all of "
                       "the above.");
    return all_right;
}
