/* Gathering, scattering and running sums. A program holds the one kernel whose name is defined in
 * capitals. */

#include "driver/operators.cl"
#include "driver/tensor.cl"

#ifdef GATHER
/* The output has `rows` in all and `taken` in each matrix, of the input's `length`. `steps` are the
 * indices' own, for a matrix and for a channel. */
KERNEL gather(TENSOR(output), TENSOR(input), TENSOR(indices), int rows, int taken, int length,
              int2 steps) {
    Tensor output = OPEN(output, 0), input = OPEN(input, 1), indices = OPEN(indices, 2);
    uint index = get_global_id(0) * LANES;
    int row = index / output.channels, channel = index % output.channels, matrix = row / taken;
    if (row >= rows)
        return;
    int source = wrap_index(
        load1(indices, matrix * steps.x + row % taken * indices.pitch + channel * steps.y), length);
    store_lanes(output, row * output.pitch + channel,
                load_lanes(input, (matrix * length + source) * input.pitch + channel));
}
#endif

#ifdef SCATTER
/* The output starts as a copy of the input. A work-item puts one channel of `each` updates in turn:
 * of all, where several may meet in one row under OPERATOR. */
KERNEL scatter(TENSOR(output), TENSOR(indices), TENSOR(updates), int count, int each, int length) {
    Tensor output = OPEN(output, 0), updates = OPEN(updates, 2);
    int first = get_global_id(0) / output.channels * each,
        channel = get_global_id(0) % output.channels;
    for (int i = first; i < min(first + each, count); i++) {
        int at = wrap_index(load1(OPEN(indices, 1), i), length) * output.pitch + channel;
        store1(output, at,
               OPERATOR(load1(output, at), load1(updates, i * updates.pitch + channel)));
    }
}
#endif

#ifdef CUMSUM
/* SPLIT work-items share a line. Each sums its own part, and then starts from the parts before. */
KERNEL cumsum(TENSOR(output), TENSOR(input), int lines, int length) {
    LOCAL_ARRAY(float, totals, GROUP);
    Tensor output = OPEN(output, 0), input = OPEN(input, 1);
    int line = get_global_id(0) / SPLIT, part = get_local_id(0) % SPLIT;
    int channel = line % input.channels, top = line / input.channels * length;
    int each = (length + SPLIT - 1) / SPLIT, first = top + part * each;
    int end = line < lines ? min(first + each, top + length) : first;
    float sum = 0;
    for (int row = first; SPLIT > 1 && row < end; row++)
        sum += load1(input, row * input.pitch + channel);
    totals[get_local_id(0)] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = 0;
    for (int i = 0; i < part; i++)
        sum += totals[get_local_id(0) - part + i];
    for (int row = first; row < end; row++)
        store1(output, row * output.pitch + channel,
               sum += load1(input, row * input.pitch + channel));
}
#endif
