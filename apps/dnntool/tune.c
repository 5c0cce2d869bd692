/* dnntool tune: finds the fastest kernels for a model on a device. */
#include <stdio.h>

#include "apps/dnntool/commands.h"
#include "apps/dnntool/model.h"
#include "apps/dnntool/session.h"

static void show_progress(int done, int total) {
    fprintf(stderr, "\rTrying variant %d of %d%s", done, total, done == total ? "\n" : "");
}

int dnn_command_tune(int argc, char **argv) {
    g_auto(GStrv) shapes = NULL;
    const GOptionEntry entries[] = {DNN_SHAPE_OPTION(&shapes), DNN_BATCH_OPTION, {0}};
    g_auto(DnnSession) session = {.kind = DNN_BACKEND_OPENCL, .options.busy_wait = true};
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = dnn_session_new_context(&session, entries);
    g_autoptr(DnnGraph) graph = dnn_tool_parse(context, argc, argv, 1, &error)
                                    ? dnn_tool_load(argv[1], shapes, &error)
                                    : NULL;
    if (graph)
        graph->keeps_inputs = true;
    if (!graph || !dnn_session_open(&session, graph, &error) ||
        !dnn_backend_tune(session.backend, graph, show_progress, &error))
        return dnn_tool_fail(error);
    printf("Tuned %s for %s.\n", graph->name, dnn_backend_info(session.backend)->device);
    return DNN_EXIT_DONE;
}
