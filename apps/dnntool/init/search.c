#include "apps/dnntool/init/search.h"

#include "apps/dnntool/init/guess.h"
#include "apps/dnntool/init/trial.h"
#include "src/backend/verify/picture.h"
#include "src/base/file.h"

#define PATTERN_WIDTH 640
#define PATTERN_HEIGHT 480
/* Neighbouring scalings score alike, so another must be clearly better than the usual one. */
#define MARGIN 0.15f
#define LEAST_SCORE 0.45f

static const char *const scalings[] = {DNN_SCALING_UNIT,      DNN_SCALING_SIGNED,
                                       DNN_SCALING_IMAGENET,  DNN_SCALING_BYTES,
                                       DNN_SCALING_BGR_BYTES, DNN_SCALING_CAFFE};

typedef struct {
    DnnDraft *draft;
    const DnnFrame *picture, *pattern; /* the same if the user gave no picture */
    bool knows_input;                  /* from the model's description */
    bool takes_scaling; /* quantised inputs take plain bytes, and gray ones have no usual scaling */
    DnnGuess guess;
    const char *note;
} Search;

static const char *format_scaling(const DnnGraph *graph) {
    return dnn_has_extension(graph->name, ".caffemodel") ? DNN_SCALING_CAFFE
           : dnn_graph_input(graph, 0)->channels_first   ? DNN_SCALING_IMAGENET
                                                         : DNN_SCALING_UNIT;
}

static void set_input(const Search *search, const char *fit, const char *scaling) {
    if (search->knows_input)
        return;
    g_clear_pointer(&search->draft->input, g_free);
    if (fit)
        dnn_draft_add(&search->draft->input, "%s", fit);
    if (search->takes_scaling)
        dnn_draft_add(&search->draft->input, "%s", scaling);
}

static gboolean read_outputs(Search *search, const char *scaling, GError **error) {
    DnnDraft *draft = search->draft;
    set_input(search, NULL, scaling);
    g_autoptr(DnnResults) results = dnn_trial_run(draft, search->picture, error);
    if (!results)
        return FALSE;
    const int *dims = dnn_graph_input(draft->graph, 0)->tensor->shape.dims;
    g_clear_pointer(&search->guess.keys, g_free);
    search->guess = (DnnGuess){0};
    search->note =
        dnn_guess(&search->guess, draft,
                  &(DnnEvidence){draft->graph, results, search->picture, dims[2], dims[1]});
    return TRUE;
}

static bool has_list(const DnnGraph *graph) {
    DnnTable table = dnn_table_of(graph, 0, false);
    return graph->outputs->len > 1 || dnn_graph_output(graph, 0)->is_list ||
           (table.rows > 1 && table.width <= 8 && dnn_graph_output(graph, 0)->shape.rank <= 3);
}

/* A network that keeps only what it is sure of gives an empty list for a wrong input. */
static gboolean find_decoder(Search *search, GError **error) {
    const DnnGraph *graph = search->draft->graph;
    if (!read_outputs(search, format_scaling(graph), error))
        return FALSE;
    const char *first_note = search->note;
    bool goes_on = search->picture != search->pattern && search->takes_scaling && has_list(graph);
    for (size_t i = 0; i < G_N_ELEMENTS(scalings) && goes_on && !search->guess.type; i++)
        if (!read_outputs(search, scalings[i], error))
            return FALSE;
    search->note = search->guess.type ? search->note : first_note;
    return TRUE;
}

static float score(const Search *search, const char *scaling, const char *box_format,
                   GString *notes) {
    set_input(search, search->guess.fit, scaling);
    search->draft->box_format = box_format;
    float result = dnn_trial_score(search->draft, search->picture, search->pattern);
    g_string_append_printf(notes, "  %3d%%  %s%s%s\n", (int)(100 * result),
                           search->takes_scaling ? scaling : "the model's own input",
                           box_format ? ", boxes as " : "", box_format ? box_format : "");
    return result;
}

static const char *swap_axes(const char *box_format) {
    return g_strcmp0(box_format, "xyxy") == 0   ? "yxyx"
           : g_strcmp0(box_format, "yxyx") == 0 ? "xyxy"
                                                : NULL;
}

/* The first candidate is the usual one. */
static void try_candidates(Search *search, GString *notes) {
    DnnGuess *guess = &search->guess;
    const char *usual = guess->scaling,
               *formats[] = {guess->box_format, swap_axes(guess->box_format)};
    g_string_append(notes, "How sure each candidate is of what it finds both in the picture and in "
                           "its mirror image:\n");
    float to_beat = 0, best = 0;
    for (int i = 0; i <= (search->takes_scaling ? (int)G_N_ELEMENTS(scalings) : 0); i++) {
        const char *scaling = i ? scalings[i - 1] : usual;
        for (int k = 0; k < 1 + (formats[1] != NULL) && (!i || !g_str_equal(scaling, usual)); k++) {
            float result = score(search, scaling, formats[k], notes);
            if (result > to_beat || (!i && !k)) {
                guess->scaling = scaling;
                guess->box_format = formats[k];
                best = result;
                to_beat = i || k ? result : MAX(result + MARGIN, LEAST_SCORE);
            }
        }
    }
    if (best < LEAST_SCORE)
        g_string_append(notes, "None finds much, so init cannot tell whether this draft is right. "
                               "Try a picture of what the model was trained on.\n");
}

static bool can_be_scored(const DnnGuess *guess) {
    return guess->type && !guess->is_incomplete && !g_str_equal(guess->type, "segment") &&
           !g_str_equal(guess->type, "heatmaps");
}

static void finish(Search *search, GString *notes) {
    DnnGuess *guess = &search->guess;
    guess->scaling = guess->scaling ? guess->scaling : format_scaling(search->draft->graph);
    dnn_guess_apply(guess, search->draft);
    g_string_append_printf(
        notes, "%s%s\n",
        guess->type
            ? ""
            : "init cannot tell what the outputs are, so this draft attaches them as they are. ",
        search->note);
    if (search->picture != search->pattern && can_be_scored(guess))
        try_candidates(search, notes);
    else if (!search->knows_input)
        g_string_append(notes, "Check \"input\" against the model's training.\n");
    if (search->picture == search->pattern && (can_be_scored(guess) || !guess->type))
        g_string_append(notes, "The network ran on a test pattern. --picture FILE tries it on what "
                               "it is meant to find.\n");
    set_input(search, guess->fit, guess->scaling);
    search->draft->box_format = guess->box_format;
}

gboolean dnn_search_draft(DnnDraft *draft, const DnnFrame *picture, GString *notes,
                          GError **error) {
    DnnFrame pattern = dnn_test_picture_new(DNN_TEST_PICTURE_RGB, PATTERN_WIDTH, PATTERN_HEIGHT);
    const DnnPort *port = dnn_graph_input(draft->graph, 0);
    Search search = {.draft = draft,
                     .picture = picture ? picture : &pattern,
                     .pattern = &pattern,
                     .knows_input = draft->input != NULL,
                     .takes_scaling = !draft->input && port->type == DNN_TYPE_FLOAT32 &&
                                      port->tensor->shape.dims[3] == 3};
    draft->type = "raw";
    gboolean has_run = find_decoder(&search, error);
    if (has_run)
        finish(&search, notes);
    g_free(search.guess.keys);
    g_free(pattern.picture.planes[0]);
    return has_run;
}
