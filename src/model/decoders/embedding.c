/* A vector of length 1 that describes the region. */
#include "src/model/decoders/geometry.h"
#include "src/model/decoders/outputs.h"

#define MAX_LENGTH 65536

typedef struct {
    DnnDecoder base;
    DnnOutputRef output;
    bool first_token; /* the output has a vector for each token */
} Embedding;

static void read_keys(DnnDecoder *decoder, DnnKeys *keys) {
    ((Embedding *)decoder)->output = dnn_output_read(keys, "output", 0);
    ((Embedding *)decoder)->first_token = dnn_keys_bool(keys, "first-token", false);
    decoder->box_origin = DNN_BOX_OF_REGION;
    decoder->n_classes = 1;
}

static gboolean bind(DnnDecoder *decoder, const DnnGraph *graph, GError **error) {
    Embedding *self = (Embedding *)decoder;
    if (!dnn_output_bind(&self->output, graph, error))
        return FALSE;
    if (self->first_token)
        self->output.count = dnn_table_of(graph, self->output.index, false).width;
    if (dnn_output_long_axes(graph, self->output.index) > 1 + self->first_token ||
        self->output.count < 2 || self->output.count > MAX_LENGTH)
        return dnn_decoder_reject(
            decoder, graph, error,
            "one vector of 2 to %d values, or with \"first-token\" 1xTOKENSxLENGTH", MAX_LENGTH);
    dnn_output_take(&self->output, decoder);
    return TRUE;
}

static void decode(const DnnDecoder *decoder, const DnnCandidates *candidates,
                   G_GNUC_UNUSED float threshold, GPtrArray *objects) {
    const DnnOutputRef *output = &((const Embedding *)decoder)->output;
    GBytes *embedding = dnn_embedding_new(dnn_output_values(output, candidates), output->count);
    if (embedding)
        dnn_object_take_payload(dnn_decoder_add(decoder, objects, 0, 1, (DnnBox){0}),
                                DNN_PAYLOAD_EMBEDDING, embedding);
}

const DnnDecoderType dnn_embedding_decoder = {
    .name = "embedding",
    .size = sizeof(Embedding),
    .label = "embedding",
    .read = read_keys,
    .bind = bind,
    .decode = decode,
};
