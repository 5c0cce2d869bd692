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

/* A place along an axis, moved inside the image, and a mask that is 0 if it lay in the padding. */
INLINE uint2 inside(int place, int size) {
    return (uint2)(clamp(place, 0, size - 1), (uint)place < (uint)size ? ~0u : 0u);
}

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
    int count = input.channels - channel;
    int top = (line - image * g.out_height) * g.stride_y - g.pad_y;
    Quad quads[PIXELS];
    UNROLL for (int p = 0; p < PIXELS; p++) {
        int pixel = out_x + p < g.out_width ? line * g.out_width + out_x + p : g.pixels;
        set_quad(&quads[p], 0, pixel, channel);
    }
    uint2 xs[SPAN];
    UNROLL for (int s = 0; s < SPAN; s++) {
        xs[s] =
            inside(out_x * STRIDE_X - g.pad_x + SPAN_X(s), g.in_width) * (uint2)(input.pitch, 1);
    }
    weights = starting_at(weights, channel);
    WAIT_FOR_INPUTS();
    if (line * g.out_width >= (uint)g.pixels)
        return;
    UNROLL for (int j = 0; j < SIZE_Y; j++) {
        uint2 y = inside(top + j * g.dilation_y, g.in_height);
        Tensor row =
            starting_at(input, (image * g.in_height + y.x) * g.in_width * input.pitch + channel);
        float4 span[SPAN];
        UNROLL for (int s = 0; s < SPAN; s++) span[s] =
            load_masked(row, xs[s].x, count, xs[s].y & y.y);
        UNROLL for (int i = 0; i < SIZE_X; i++) {
            float4 w = load4(weights, (j * SIZE_X + i) * g.columns);
            UNROLL for (int p = 0; p < PIXELS; p++) quads[p].sum += w * span[SPAN_INDEX(p, i)];
        }
    }
    finish(epilogue, quads, 0, g);
}
