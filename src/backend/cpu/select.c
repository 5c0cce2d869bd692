/* Picks the candidate rows out of a run's outputs. */
#include <math.h>

#include "src/backend/cpu/objects.h"

/* A score so far below the best adds nothing to a softmax. */
#define NEGLIGIBLE 20

static const float *row_of(const DnnRequest *request, int slot, const DnnColumns *columns,
                           int row) {
    return dnn_cpu_output_view(request, slot, columns->output)->data + columns->offset +
           (ptrdiff_t)row * columns->row_step;
}

static gboolean is_kept(const DnnRequest *request, int slot, const DnnSelection *selection,
                        int row) {
    const DnnColumns *score = &selection->score;
    if (score->count == 0 || selection->finds_best)
        return TRUE;
    const float *scores = row_of(request, slot, score, row);
    for (ptrdiff_t i = 0; i < score->count; i++)
        if (scores[i * score->column_step] >= selection->threshold)
            return TRUE;
    return FALSE;
}

static void write_best(const float *scores, const DnnColumns *columns, float *fields) {
    ptrdiff_t best = 0, step = columns->column_step;
    float highest = -INFINITY, sum = 0;
    for (ptrdiff_t i = 0; i < columns->count; i++) {
        if (scores[i * step] > highest) {
            highest = scores[i * step];
            best = i;
        }
    }
    for (ptrdiff_t i = 0; i < columns->count; i++)
        sum += scores[i * step] > highest - NEGLIGIBLE ? expf(scores[i * step] - highest) : 0;
    fields[DNN_BEST_COLUMN] = (float)best;
    fields[DNN_BEST_SCORE] = highest;
    fields[DNN_BEST_SOFTMAX] = 1 / sum;
}

static void write_record(const DnnRequest *request, int slot, const DnnSelection *selection,
                         int row, float *record) {
    *record++ = (float)row;
    if (selection->finds_best)
        write_best(row_of(request, slot, &selection->score, row), &selection->score, record);
    for (int f = 0; f < selection->n_fields; f++) {
        const DnnColumns *field = &selection->fields[f];
        const float *values = field->count ? row_of(request, slot, field, row) : NULL;
        for (ptrdiff_t i = 0; i < field->count; i++)
            *record++ = values[i * field->column_step];
    }
}

static DnnCandidates append_records(const DnnRequest *request, int slot,
                                    const DnnSelection *selection, GArray *records) {
    DnnCandidates kept = {.width = dnn_selection_width(selection)};
    for (int row = 0; row < selection->rows; row++) {
        if (!is_kept(request, slot, selection, row))
            continue;
        const guint end = records->len;
        g_array_set_size(records, end + kept.width);
        write_record(request, slot, selection, row, &g_array_index(records, float, end));
        kept.count++;
    }
    return kept;
}

gboolean dnn_cpu_request_select(DnnRequest *request, const DnnSelection *selections,
                                int n_selections, DnnCandidates *candidates,
                                GError **error G_GNUC_UNUSED) {
    GArray *records = g_array_set_size(((DnnCpuRequest *)request)->records, 0);
    const int total = request->count * n_selections;
    for (int i = 0; i < total; i++)
        candidates[i] =
            append_records(request, i / n_selections, &selections[i % n_selections], records);

    /* Only now has the array stopped moving. */
    size_t start = 0;
    for (int i = 0; i < total; i++) {
        if (candidates[i].count)
            candidates[i].records = &g_array_index(records, float, start);
        start += (size_t)candidates[i].count * candidates[i].width;
    }
    return TRUE;
}
