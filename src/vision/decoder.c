#include "src/vision/decoder.h"

#include <math.h>

#include "src/graph/shape.h"

extern const DnnDecoderType dnn_landmarks_decoder, dnn_ssd_decoder;

static const DnnDecoderType *const types[] = {
    &dnn_landmarks_decoder,
    &dnn_ssd_decoder,
};

/* Rounding must not let a selection drop a row that the decoder would keep. */
#define LOGIT_MARGIN 1e-3f

static const DnnDecoderType *read_type(DnnKeys *keys) {
    const char *names[G_N_ELEMENTS(types) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        names[i] = types[i]->name;
    dnn_keys_require(keys, "type");
    int index = dnn_keys_choice(keys, "type", names, -1);
    return index < 0 ? NULL : types[index];
}

DnnDecoder *dnn_decoder_read(DnnKeys *keys) {
    static const char *const nms_names[] = {"per-class", "across-classes", "weighted", "none",
                                            NULL};
    const DnnDecoderType *type = read_type(keys);
    if (!type) {
        dnn_keys_abandon(keys);
        return NULL;
    }
    DnnDecoder *decoder = g_malloc0(type->size);
    DnnLimits *limits = &decoder->limits;
    decoder->type = type;
    *limits = (DnnLimits){.threshold = 0.5f, .iou_threshold = 0.45f, .max_detections = 300};
    type->read(decoder, keys);
    limits->threshold = (float)dnn_keys_number(keys, "threshold", limits->threshold, 0, 1);
    if (type->finds_boxes) {
        limits->iou_threshold =
            (float)dnn_keys_number(keys, "iou-threshold", limits->iou_threshold, 0, 1);
        limits->max_detections =
            dnn_keys_int(keys, "max-detections", limits->max_detections, 1, DNN_MAX_DETECTIONS);
        decoder->nms = dnn_keys_choice(keys, "nms", nms_names, (int)decoder->nms);
    }
    return decoder;
}

void dnn_decoder_free(DnnDecoder *decoder) {
    if (decoder->type->clear)
        decoder->type->clear(decoder);
    g_free(decoder);
}

void dnn_decoder_select(const DnnDecoder *decoder, float threshold, DnnSelection *selections) {
    if (decoder->scores_are_logits)
        threshold = logf(threshold / (1 - threshold + 1e-6f)) - LOGIT_MARGIN;
    for (int i = 0; i < decoder->n_selections; i++) {
        selections[i] = decoder->selections[i];
        selections[i].threshold = threshold;
    }
}

DnnOutputRef dnn_output_ref_read(DnnKeys *keys, const char *key, int fallback) {
    if (dnn_keys_is_string(keys, key))
        return (DnnOutputRef){-1, g_intern_string(dnn_keys_string(keys, key, ""))};
    return (DnnOutputRef){dnn_keys_int(keys, key, fallback, 0, 1000), NULL};
}

static char *describe_outputs(const DnnGraph *graph) {
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < graph->outputs->len; i++) {
        const DnnPort *port = dnn_graph_output(graph, i);
        g_autofree char *shape = dnn_shape_to_string(&port->shape);
        g_string_append_printf(text, "%s%u \"%s\" %s", i ? ", " : "", i, port->name, shape);
    }
    return g_string_free(text, FALSE);
}

gboolean dnn_output_ref_bind(DnnOutputRef *ref, const DnnGraph *graph, GError **error) {
    for (guint i = 0; ref->name && i < graph->outputs->len; i++)
        if (g_str_equal(dnn_graph_output(graph, i)->name, ref->name))
            ref->index = (int)i;
    if (ref->name ? ref->index >= 0 : ref->index < (int)graph->outputs->len)
        return TRUE;
    g_autofree char *outputs = describe_outputs(graph);
    g_autofree char *number = g_strdup_printf("%d", ref->index);
    return dnn_fail(error, DNN_ERROR_INVALID, "%s has no output %s; its outputs are %s",
                    graph->name, ref->name ? ref->name : number, outputs);
}

size_t dnn_output_count(const DnnGraph *graph, int index) {
    return dnn_shape_count(&dnn_graph_output(graph, index)->shape);
}

gboolean dnn_decoder_reject(const DnnDecoder *decoder, const DnnGraph *graph, GError **error,
                            const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *expected = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *outputs = describe_outputs(graph);
    return dnn_fail(error, DNN_ERROR_INVALID,
                    "the %s decoder expects %s, but the outputs of %s are %s", decoder->type->name,
                    expected, graph->name, outputs);
}

const char *dnn_attribute_name_read(DnnKeys *keys, const char *key) {
    static const char *const taken[] = {"region_id", "id",   "parent_id", "roi_type",  "x",
                                        "y",         "w",    "h",         "detection", "keypoints",
                                        "predicted", "mask", "zones",     NULL};
    dnn_keys_require(keys, key);
    const char *name = dnn_keys_string(keys, key, "");
    if (g_strv_contains(taken, name))
        dnn_keys_fail(keys, key, "is \"%s\", which the results use for something else", name);
    return g_intern_string(name);
}

float dnn_sigmoid(float x) {
    return 1 / (1 + expf(-x));
}
