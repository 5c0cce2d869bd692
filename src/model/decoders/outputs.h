/* How decoders name a network's outputs and find their way in them. */
#pragma once

#include "src/model/decoder.h"

/* One of the model's outputs, by its index or name. */
typedef struct {
    int index; /* -1: not given, or given by name and not yet bound */
    const char *name;
    int count;             /* of its values, once bound */
    int selection, offset; /* where they arrive, once taken */
} DnnOutputRef;

DnnOutputRef dnn_output_read(DnnKeys *keys, const char *key, int fallback);
/* Settles `index`, which stays -1 for an output that was not given. */
gboolean dnn_output_bind(DnnOutputRef *ref, const DnnGraph *graph, GError **error);

/* The axes with more than one element. */
int dnn_output_long_axes(const DnnGraph *graph, int output);

/* Has all of a bound output brought to the host, if it was given. */
void dnn_output_take(DnnOutputRef *ref, DnnDecoder *decoder);
const float *dnn_output_values(const DnnOutputRef *ref, const DnnCandidates *candidates);

/* Fails with what the decoder expected and the shapes of all the model's outputs. */
gboolean dnn_decoder_reject(const DnnDecoder *decoder, const DnnGraph *graph, GError **error,
                            const char *format, ...) G_GNUC_PRINTF(4, 5);

/* An output with a row of `width` values for each candidate or point. */
typedef struct {
    int output;
    int rows, width;
    bool transposed; /* a row lies along the last axis but one */
} DnnTable;

typedef enum { DNN_TABLE_AUTO, DNN_TABLE_ROWS, DNN_TABLE_COLUMNS } DnnTableLayout;

DnnTableLayout dnn_table_layout_read(DnnKeys *keys);
DnnTable dnn_table_of(const DnnGraph *graph, int output, bool transposed);
DnnColumns dnn_table_columns(DnnTable table, int first, int count);

/* The fields of a selection's candidate, and the row that they come from. */
static inline const float *dnn_candidate_fields(const DnnCandidates *candidates, int index) {
    return candidates->records + (size_t)index * candidates->width + 1;
}

static inline int dnn_candidate_row(const DnnCandidates *candidates, int index) {
    return (int)dnn_candidate_fields(candidates, index)[-1];
}

/* An output that is a picture of the input, with any number of channels. */
typedef struct {
    int width, height, channels;
    size_t cell_step, channel_step;
} DnnMap;

typedef enum { DNN_MAP_AUTO, DNN_MAP_NCHW, DNN_MAP_NHWC } DnnMapLayout;

DnnMapLayout dnn_map_layout_read(DnnKeys *keys);
/* AUTO takes the layout whose sides have the input's proportions, else the input's own. Returns
 * false for an output that has no two sides. */
bool dnn_map_of(DnnMap *map, const DnnGraph *graph, int output, DnnMapLayout layout);

static inline float dnn_map_at(const DnnMap *map, const float *values, int x, int y, int channel) {
    return values[((size_t)y * map->width + x) * map->cell_step + channel * map->channel_step];
}

/* The part of the input that some of the map's cells stand for. */
DnnBox dnn_map_area(const DnnMap *map, const DnnDecoder *decoder, DnnPixelBox cells);
