/* Any function of a byte, by a table of its results. */
#include "kernels/cpu/simd/bytes.h"

void EXTENDED(look_up)(const uint8_t values[DNN_BYTE_VALUES], DnnByteMatrix input,
                       DnnByteMatrix output) {
    Table table = load_table(values);
    for (ptrdiff_t row = 0; row < output.rows; row++)
        for (int column = 0; column < output.columns; column += BYTE_LANES) {
            const int count = dnn_min(BYTE_LANES, output.columns - column);
            const ByteVec bytes = bytes_load_n(input.data + row * input.pitch + column, count);
            bytes_store_n(output.data + row * output.pitch + column, bytes_look_up(&table, bytes),
                          count);
        }
}
