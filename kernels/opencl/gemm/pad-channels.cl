/* Copies a tensor into one with more channels, which are zero, so that a layer with an odd number
 * of inputs can load whole chunks.
 *
 * RUN  the channels that a work-item writes */

#include "driver/tensor.cl"

KERNEL pad_channels(TENSOR(output), TENSOR(input), int rows) {
    Tensor output = OPEN(output, 0), input = OPEN(input, 1);
    uint at = get_global_id(0) * RUN;
    int row = at / output.channels, channel = at % output.channels;
    if (row >= rows)
        return;
    float values[RUN];
    UNROLL for (int i = 0; i < RUN; i++) {
        values[i] =
            channel + i < input.channels ? load1(input, row * input.pitch + channel + i) : 0;
    }
    UNROLL for (int i = 0; i < RUN; i += 4) {
        store4(output, at + i, (float4)(values[i], values[i + 1], values[i + 2], values[i + 3]));
    }
}
