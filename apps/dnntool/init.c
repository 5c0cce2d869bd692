/* dnntool init: prints a manifest for a model, and says on standard error what it guessed. */
#include <stdio.h>

#include "apps/dnntool/commands.h"
#include "apps/dnntool/guess.h"
#include "apps/dnntool/model.h"
#include "src/base/paths.h"
#include "src/model/model.h"

/* A guess holds only if dnninfer would start with it. */
static DnnModel *try_manifest(const char *text, DnnGraph *graph, GError **error) {
    DnnManifest *manifest = dnn_manifest_parse("the draft", text, error);
    return manifest ? dnn_model_new(manifest, &graph, NULL, error) : NULL;
}

static gboolean check_image(DnnGraph *graph, GError **error) {
    if (!graph->inputs->len)
        return dnn_fail(error, DNN_ERROR_UNSUPPORTED, "%s has no input", graph->name);
    g_autofree char *text = dnn_draft_print(&(DnnDraft){.type = "raw"}, graph);
    g_autoptr(DnnModel) model = try_manifest(text, graph, error);
    return model != NULL;
}

static gboolean print_if_right(DnnGuess *guess, DnnGraph *graph) {
    g_auto(DnnDraft) draft = {0};
    const char *note = guess(&draft, graph);
    g_autofree char *text = note ? dnn_draft_print(&draft, graph) : NULL;
    g_autoptr(DnnModel) model = text ? try_manifest(text, graph, NULL) : NULL;
    if (!model)
        return FALSE;
    const DnnStage *stage = model->manifest->stages;
    fputs(text, stdout);
    fprintf(stderr, "%s\n", note);
    if (!stage->labels && stage->decoder->type->decode)
        fputs("Add \"labels\" to name the classes.\n", stderr);
    return TRUE;
}

static gboolean init(const char *name, char **shapes, GError **error) {
    g_autofree char *path = dnn_find_manifest(name, error);
    bool guessed_size = false;
    g_autoptr(DnnGraph) graph = !path    ? NULL
                                : shapes ? dnn_tool_load(path, shapes, error)
                                         : dnn_draft_import(path, &guessed_size, error);
    if (!graph || !check_image(graph, error))
        return FALSE;
    for (DnnGuess *const *guess = dnn_guesses; *guess && !print_if_right(*guess, graph);)
        guess++;
    if (guessed_size)
        fputs("The model leaves its size open, so \"size\" is made up; --shape sets it.\n", stderr);
    return TRUE;
}

int dnn_command_init(int argc, char **argv) {
    g_auto(GStrv) shapes = NULL;
    const GOptionEntry entries[] = {DNN_SHAPE_OPTION(&shapes), {0}};
    g_autoptr(GOptionContext) context = g_option_context_new("MODEL");
    g_option_context_set_summary(context,
                                 "Prints a manifest for a model, and says what it guessed.");
    g_option_context_add_main_entries(context, entries, NULL);
    g_autoptr(GError) error = NULL;
    if (!dnn_tool_parse(context, argc, argv, 1, &error) || !init(argv[1], shapes, &error))
        return dnn_tool_fail(error);
    return DNN_EXIT_DONE;
}
