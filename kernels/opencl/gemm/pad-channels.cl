/* Copies a tensor into one with more channels, which are zero, so that a layer with an odd number
 * of inputs can load whole chunks. */

#include "driver/tensor.cl"

KERNEL pad_channels(TENSOR(output), TENSOR(input), int rows) {
    Tensor output = OPEN(output, 0), input = OPEN(input, 1);
    uint at = get_global_id(0) * 4;
    int row = at / output.channels, channel = at % output.channels;
    if (row >= rows)
        return;
    float values[4];
    UNROLL for (int i = 0; i < 4; i++) {
        values[i] =
            channel + i < input.channels ? load1(input, row * input.pitch + channel + i) : 0;
    }
    store4(output, at, (float4)(values[0], values[1], values[2], values[3]));
}
