/* LSTM and GRU, one step after another. */
#include "kernels/cpu/simd/activation.h"

/* Enough independent sums to hide the latency of a multiply-add. */
#define VECTORS 4

/* sums = bias + state . weights, for some of the columns. */
static void multiply_state(const DnnRecurrence *layer, int width, const float *state,
                           DnnRange columns, float *sums) {
    for (int first = columns.from; first < columns.to; first += VECTORS * LANES) {
        Vec parts[VECTORS];
        int lanes[VECTORS], at[VECTORS];
        UNROLL
        for (int v = 0; v < VECTORS; v++) {
            lanes[v] = lanes_at(first + v * LANES, columns.to);
            at[v] = lanes[v] ? first + v * LANES : first;
            parts[v] = vec_load_n(layer->bias + at[v], lanes[v]);
        }
        for (ptrdiff_t k = 0; k < layer->size; k++) {
            UNROLL
            for (int v = 0; v < VECTORS; v++)
                parts[v] =
                    vec_fma(vec_set(state[k]),
                            vec_load_n(layer->weights + k * width + at[v], lanes[v]), parts[v]);
        }
        UNROLL
        for (int v = 0; v < VECTORS; v++)
            vec_store_n(sums + at[v], parts[v], lanes[v]);
    }
}

typedef struct {
    const float *gates, *before;
    float *sums, *after;
    ptrdiff_t size;
} Step;

/* Of one gate or state, the vector that starts at cell `i`. */
INLINE Vec part_of(const Step *s, const float *values, int part, int i) {
    return vec_load_n(values + part * s->size + i, lanes_at(i, (int)s->size));
}

INLINE Vec open_gate(const Step *s, int gate, int i) {
    return vec_set(1) /
           sigmoid_divisor(part_of(s, s->gates, gate, i) + part_of(s, s->sums, gate, i));
}

static void step_lstm(const DnnRecurrence *layer, const Step *s) {
    multiply_state(layer, 4 * layer->size, s->before, (DnnRange){0, 4 * layer->size}, s->sums);
    for (int i = 0; i < layer->size; i += LANES) {
        const Vec fresh = vec_tanh(part_of(s, s->gates, 3, i) + part_of(s, s->sums, 3, i));
        const Vec cell =
            vec_fma(open_gate(s, 2, i), part_of(s, s->before, 1, i), open_gate(s, 0, i) * fresh);
        vec_store_n(s->after + i, open_gate(s, 1, i) * vec_tanh(cell), lanes_at(i, layer->size));
        vec_store_n(s->after + s->size + i, cell, lanes_at(i, layer->size));
    }
}

static void step_gru(const DnnRecurrence *layer, const Step *s, bool resets_after) {
    const int size = layer->size;
    float *reset = s->sums + 3 * s->size;
    multiply_state(layer, 3 * size, s->before, (DnnRange){0, 2 * size}, s->sums);
    for (int i = 0; !resets_after && i < size; i += LANES)
        vec_store_n(reset + i, open_gate(s, 1, i) * part_of(s, s->before, 0, i), lanes_at(i, size));
    multiply_state(layer, 3 * size, resets_after ? s->before : reset,
                   (DnnRange){2 * size, 3 * size}, s->sums);
    for (int i = 0; i < size; i += LANES) {
        const Vec fresh = vec_tanh(vec_fma(resets_after ? open_gate(s, 1, i) : vec_set(1),
                                           part_of(s, s->sums, 2, i), part_of(s, s->gates, 2, i)));
        vec_store_n(s->after + i, vec_mix(fresh, part_of(s, s->before, 0, i), open_gate(s, 0, i)),
                    lanes_at(i, size));
    }
}

void LEVEL(recur)(DnnCell cell, const DnnRecurrence *layer, float *scratch) {
    Step step = {layer->gates.data, layer->state, NULL, layer->output.data, layer->size};
    step.sums = scratch;
    for (ptrdiff_t t = 0; t < layer->output.rows; t++) {
        step.gates = layer->gates.data + t * layer->gates.pitch;
        step.after = layer->output.data + t * layer->output.pitch;
        if (cell == DNN_LSTM)
            step_lstm(layer, &step);
        else
            step_gru(layer, &step, cell == DNN_GRU_RESET_AFTER);
        step.before = step.after;
    }
}
