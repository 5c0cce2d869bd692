/* The text of a crop, from a score for each character at each step along it. The best of each step
 * is taken; repeats and blanks are then dropped. */
#include "src/model/decoders/geometry.h"
#include "src/model/decoders/outputs.h"
#include "src/model/decoders/scores.h"

typedef struct {
    DnnDecoder base;
    DnnOutputRef output;
    DnnTableLayout layout;
    DnnActivation activation;
    bool blank_is_last;
    GPtrArray *characters; /* by class; the blank's is empty */
} Ctc;

static void read_keys(DnnDecoder *decoder, DnnKeys *keys) {
    static const char *const places[] = {"first", "last", NULL};
    Ctc *self = (Ctc *)decoder;
    self->output = dnn_output_read(keys, "output", 0);
    self->layout = dnn_table_layout_read(keys);
    self->activation = dnn_activation_read(keys);
    self->blank_is_last = dnn_keys_choice(keys, "blank", places, 0);
    decoder->box_origin = DNN_BOX_OF_REGION;
    decoder->n_classes = 1;
}

/* PaddleOCR adds a space after a dictionary's last line, even if that is one too. */
static gboolean list_characters(Ctc *self, const DnnGraph *graph, int n_classes, GError **error) {
    GPtrArray *dictionary = self->base.labels;
    if (!dictionary)
        return dnn_fail(error, DNN_ERROR_INVALID,
                        "%s has no dictionary of its own; give its %d characters as \"labels\"",
                        graph->name, n_classes - 1);
    self->characters = g_ptr_array_copy(dictionary, NULL, NULL);
    if ((int)dictionary->len == n_classes - 2)
        g_ptr_array_add(self->characters, " ");
    g_ptr_array_insert(self->characters, self->blank_is_last ? -1 : 0, "");
    return (int)self->characters->len == n_classes ||
           dnn_fail(error, DNN_ERROR_INVALID,
                    "the dictionary has %u characters, but %s has %d classes, for the blank and %d "
                    "characters",
                    dictionary->len, graph->name, n_classes, n_classes - 1);
}

static gboolean bind(DnnDecoder *decoder, const DnnGraph *graph, GError **error) {
    Ctc *self = (Ctc *)decoder;
    if (!dnn_output_bind(&self->output, graph, error))
        return FALSE;
    if (dnn_output_long_axes(graph, self->output.index) != 2)
        return dnn_decoder_reject(decoder, graph, error, "scores of 1xSTEPSxCLASSES");
    DnnTable table = dnn_table_of(graph, self->output.index, self->layout == DNN_TABLE_COLUMNS);
    self->activation =
        dnn_activation_settle(self->activation, graph, self->output.index, DNN_ACTIVATION_SOFTMAX);
    decoder->selections[decoder->n_selections++] = (DnnSelection){
        .rows = table.rows, .score = dnn_table_columns(table, 0, table.width), .finds_best = true};
    return list_characters(self, graph, table.width, error);
}

static float probability_of(const Ctc *self, const float *best) {
    return self->activation == DNN_ACTIVATION_SOFTMAX   ? best[DNN_BEST_SOFTMAX]
           : self->activation == DNN_ACTIVATION_SIGMOID ? dnn_sigmoid(best[DNN_BEST_SCORE])
                                                        : best[DNN_BEST_SCORE];
}

static void decode(const DnnDecoder *decoder, const DnnCandidates *candidates, float threshold,
                   GPtrArray *objects) {
    const Ctc *self = (const Ctc *)decoder;
    g_autoptr(GString) text = g_string_new(NULL);
    float sum = 0, count = 0;
    for (int step = 0, last = -1; step < candidates->count; step++) {
        const float *best = dnn_candidate_fields(candidates, step);
        int class = dnn_class_decode(best[DNN_BEST_COLUMN]);
        const char *character =
            (guint) class < self->characters->len ? self->characters->pdata[class] : "";
        if (class != last && *character) {
            g_string_append(text, character);
            sum += probability_of(self, best);
            count++;
        }
        last = class;
    }
    const char *line = g_strstrip(text->str);
    if (*line && sum / count >= threshold)
        dnn_object_take_payload(dnn_decoder_add(decoder, objects, 0, sum / count, (DnnBox){0}),
                                DNN_PAYLOAD_TEXT, g_bytes_new(line, strlen(line) + 1));
}

static void clear(DnnDecoder *decoder) {
    g_clear_pointer(&((Ctc *)decoder)->characters, g_ptr_array_unref);
}

const DnnDecoderType dnn_ctc_decoder = {
    .name = "ctc",
    .size = sizeof(Ctc),
    .label = "text",
    .labels_are_characters = true,
    .read = read_keys,
    .bind = bind,
    .decode = decode,
    .clear = clear,
};
