/* Normalisation: see DnnNorm. A line is the values that share their statistics, `rows` by `width`,
 * and SPLIT work-items share each line. The statistics are floats whatever the tensors are.
 *
 * LANES_APART  each lane is a line of its own, one channel wide
 * ONE_ROW      `rows` is 1
 * CENTERS      0 for an RMS norm */

#include "driver/tensor.cl"

#include "driver/activation.cl"

/* The sum over all of a line's work-items and, unless they are apart, over the lanes. */
INLINE Lanes line_sum(__local Lanes *shared, Lanes value) {
    uint item = get_local_id(0), first = item / SPLIT * SPLIT;
#if LANES == 4 && !LANES_APART
    value = value.x + value.y + value.z + value.w;
#endif
    shared[item] = value;
    /* Long lines add in two rounds, so that no work-item reads more than 16 values in either. */
#if SPLIT > 16
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item - first < 16) {
        UNROLL for (int i = 16; i < SPLIT; i += 16) value += shared[item + i];
        shared[item] = value;
    }
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
    Lanes sum = 0;
    UNROLL for (int i = 0; i < (SPLIT < 16 ? SPLIT : 16); i++) sum += shared[first + i];
    return sum;
}

/* The row and the channel of a line's vector `index`. */
INLINE int2 place_of(uint index, int2 corner, uint vectors) {
    return corner +
           (ONE_ROW ? (int2)(0, index * LANES) : (int2)(index / vectors, index % vectors * LANES));
}

KERNEL norm(TENSOR(output), TENSOR(input), TENSOR(scale), TENSOR(offset), int lines, int rows,
            int width, float epsilon, float2 constants) {
    LOCAL_ARRAY(Lanes, sums, 2 * GROUP);
    __local Lanes *squares = sums + GROUP;
    Tensor output = OPEN(output, 0), input = OPEN(input, 1);
    uint line = get_global_id(0) / SPLIT, part = get_local_id(0) % SPLIT;
    uint vectors = LANES_APART ? 1 : width / LANES, across = input.channels / (vectors * LANES);
    uint valid = min(line, (uint)lines - 1), length = rows * vectors;
    int2 corner = (int2)(valid / across * rows, valid % across * vectors * LANES);
    float share = 1.0f / (rows * width);

    Lanes mean = 0, variance = 0;
#if CENTERS
#pragma unroll 4
    for (uint i = part; i < length; i += SPLIT) {
        int2 at = place_of(i, corner, vectors);
        mean += load_lanes(input, at.x * input.pitch + at.y);
    }
    mean = line_sum(sums, mean) * share;
#endif
#pragma unroll 4
    for (uint i = part; i < length; i += SPLIT) {
        int2 at = place_of(i, corner, vectors);
        Lanes x = load_lanes(input, at.x * input.pitch + at.y) - mean;
        variance += x * x;
    }
    Lanes factor = rsqrt(line_sum(squares, variance) * share + epsilon);
    for (uint i = part; i < length && line == valid; i += SPLIT) {
        int2 at = place_of(i, corner, vectors);
        Lanes x = (load_lanes(input, at.x * input.pitch + at.y) - mean) * factor;
        x = x * load_lanes(OPEN(scale, 2), at.y) + load_lanes(OPEN(offset, 3), at.y);
        store_lanes(output, at.x * output.pitch + at.y, ACTIVATION(x, constants.x, constants.y));
    }
}
