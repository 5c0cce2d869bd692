/* Depthwise convolution. A work-item sums four channels of PIXELS pixels in a row, so that
 * overlapping windows share their loads. Neighbouring items take neighbouring channels.
 *
 * SIZE_Y, SIZE_X, STRIDE_X, DILATION_X  the window, fixed so that the loops unroll
 *
 * Weights are [tap][column]. */

#define BLOCK PIXELS
#include "gemm/epilogue.cl"

/* With dilation the windows share little, and each pixel loads for itself. */
#define SPAN (DILATION_X == 1 ? (PIXELS - 1) * STRIDE_X + SIZE_X : PIXELS * SIZE_X)
#define SPAN_X(s) (DILATION_X == 1 ? (s) : (s) / SIZE_X * STRIDE_X + (s) % SIZE_X * DILATION_X)
#define SPAN_INDEX(p, i) ((p) * (DILATION_X == 1 ? STRIDE_X : SIZE_X) + (i))

KERNEL depthwise(EPILOGUE_ARGUMENTS, TENSOR(input), TENSOR(weights)) {
    Epilogue epilogue = OPEN_EPILOGUE;
    Tensor input = OPEN(input, 2);
    Tensor weights = OPEN(weights, 3);
    uint across = g.columns / 4;
    uint runs = (g.out_width + PIXELS - 1) / PIXELS;
    uint run = (uint)get_global_id(0) / across;
    int channel = ((uint)get_global_id(0) - run * across) * 4;
    uint line = run / runs;
    int out_x = (run - line * runs) * PIXELS;
    uint image = line / g.out_height;
    if (line * g.out_width >= (uint)g.pixels)
        return;

    int count = input.channels - channel;
    int top = (line - image * g.out_height) * g.stride_y - g.pad_y;
    Quad quads[PIXELS];
    UNROLL for (int p = 0; p < PIXELS; p++) {
        int pixel = out_x + p < g.out_width ? line * g.out_width + out_x + p : g.pixels;
        set_quad(&quads[p], 0, pixel, channel);
    }
    UNROLL for (int j = 0; j < SIZE_Y; j++) {
        uint y = top + j * g.dilation_y;
        float4 span[SPAN];
        UNROLL for (int s = 0; s < SPAN; s++) {
            uint x = out_x * STRIDE_X - g.pad_x + SPAN_X(s);
            bool inside = y < (uint)g.in_height && x < (uint)g.in_width;
            int at = ((image * g.in_height + y) * g.in_width + x) * input.pitch + channel;
            span[s] = load_some(input, at, inside ? count : 0);
        }
        UNROLL for (int i = 0; i < SIZE_X; i++) {
            float4 w = load4(weights, (j * SIZE_X + i) * g.columns + channel);
            UNROLL for (int p = 0; p < PIXELS; p++) quads[p].sum += w * span[SPAN_INDEX(p, i)];
        }
    }
    finish(epilogue, quads, 0, g);
}
