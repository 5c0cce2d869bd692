/* The operators that read an image at computed points, with the channels in vectors. */
#include "kernels/cpu/simd/simd.h"
#include "kernels/cpu/taps.h"

INLINE Vec add_taps(Vec sum, const DnnImage *input, DnnTaps y, DnnTaps x, int channel, int lanes) {
    UNROLL
    for (int i = 0; i < 4; i++) {
        const ptrdiff_t pixel = (ptrdiff_t)y.at[i / 2] * input->width + x.at[i % 2];
        sum = vec_fma(vec_set(y.weight[i / 2] * x.weight[i % 2]),
                      vec_load_n(input->data + pixel * input->pitch + channel, lanes), sum);
    }
    return sum;
}

void LEVEL(grid_sample)(const DnnGridSample *sample, const DnnImage *input, DnnOperand points,
                        DnnMatrix output) {
    for (ptrdiff_t row = 0; row < output.rows; row++) {
        const float *point = points.data + row * points.pitch;
        const DnnTaps x = dnn_grid_taps(sample, point[0], input->width);
        const DnnTaps y = dnn_grid_taps(sample, point[1], input->height);
        for (int channel = 0; channel < output.columns; channel += LANES) {
            const int lanes = lanes_at(channel, output.columns);
            vec_store_n(output.data + row * output.pitch + channel,
                        add_taps(vec_zero(), input, y, x, channel, lanes), lanes);
        }
    }
}

static void add_sample(const DnnImage *input, DnnTaps y, DnnTaps x, float *sums) {
    for (int channel = 0; channel < input->channels; channel += LANES) {
        const int lanes = lanes_at(channel, input->channels);
        vec_store_n(sums + channel,
                    add_taps(vec_load_n(sums + channel, lanes), input, y, x, channel, lanes),
                    lanes);
    }
}

void LEVEL(roi_align)(const DnnRoiAlign *align, const DnnImage *input, const float *region,
                      const DnnImage *output) {
    const DnnRoiAxis down = dnn_roi_axis(align, region, 0), across = dnn_roi_axis(align, region, 1);
    for (int cell = 0; cell < output->height * output->width; cell++) {
        float *sums = output->data + (ptrdiff_t)cell * output->pitch;
        for (int channel = 0; channel < output->channels; channel++)
            sums[channel] = 0;
        for (int j = 0; j < down.samples; j++)
            for (int i = 0; i < across.samples; i++)
                add_sample(input, dnn_roi_taps(down, cell / output->width, j, input->height),
                           dnn_roi_taps(across, cell % output->width, i, input->width), sums);
    }
}
