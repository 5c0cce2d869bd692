/* LSTM and GRU: see DnnCell, which CELL is. A work-group takes one sequence through all its steps,
 * with the state in local memory. SIZE is the number of cells. */

#include "driver/tensor.cl"

#include "driver/activation.cl"

enum { LSTM, GRU, GRU_RESET_AFTER };

#define GATES (CELL == LSTM ? 4 : 3)
#define STATES (CELL == LSTM ? 2 : 1)
#define SIGMOID(x) ACT_SIGMOID(x, 0, 0)
#define TANH(x) ACT_TANH(x, 0, 0)

/* sums = bias + state . weights, for the columns first..end - 1. */
INLINE void multiply_state(__local float *sums, __local const float *state, Tensor weights,
                           Tensor bias, int first, int end) {
    for (int column = first + get_local_id(0); column < end; column += GROUP) {
        float sum = load1(bias, column);
#pragma unroll 8
        for (int k = 0; k < SIZE; k++)
            sum += state[k] * load1(weights, k * GATES * SIZE + column);
        sums[column] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* Gate `gate` of cell i, before its function. */
#define GATE(gate) (load1(gates, row * gates.pitch + (gate)*SIZE + i) + sums[(gate)*SIZE + i])

KERNEL recurrent(TENSOR(output), TENSOR(gates), TENSOR(weights), TENSOR(bias), TENSOR(first),
                 int steps, int batch) {
    /* After a GRU's state comes the same times its reset gate. */
    __local float state[2 * SIZE], sums[GATES * SIZE];
    Tensor output = OPEN(output, 0), gates = OPEN(gates, 1), weights = OPEN(weights, 2);
    Tensor bias = OPEN(bias, 3), first = OPEN(first, 4);
    for (int i = get_local_id(0); i < STATES * SIZE; i += GROUP)
        state[i] = load1(first, get_group_id(0) * first.pitch + i);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int step = 0; step < steps; step++) {
        int row = step * batch + get_group_id(0);
        multiply_state(sums, state, weights, bias, 0, (CELL == GRU ? 2 : GATES) * SIZE);
        if (CELL == GRU) {
            for (int i = get_local_id(0); i < SIZE; i += GROUP)
                state[SIZE + i] = SIGMOID(GATE(1)) * state[i];
            barrier(CLK_LOCAL_MEM_FENCE);
            multiply_state(sums, state + SIZE, weights, bias, 2 * SIZE, 3 * SIZE);
        }
        for (int i = get_local_id(0); i < SIZE; i += GROUP) {
            if (CELL == LSTM) {
                float cell =
                    SIGMOID(GATE(2)) * state[SIZE + i] + SIGMOID(GATE(0)) * TANH(GATE(GATES - 1));
                store1(output, row * output.pitch + SIZE + i, state[SIZE + i] = cell);
                state[i] = SIGMOID(GATE(1)) * TANH(cell);
            } else {
                sums[2 * SIZE + i] *= CELL == GRU_RESET_AFTER ? SIGMOID(GATE(1)) : 1;
                state[i] = mix(TANH(GATE(2)), state[i], SIGMOID(GATE(0)));
            }
            store1(output, row * output.pitch + i, state[i]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
