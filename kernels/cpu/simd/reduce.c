/* Reductions and softmax, along the rows or the columns of a matrix. */
#include <math.h>

#include "kernels/cpu/simd/activation.h"

/* Rows summed apart before they join the total, which bounds the rounding error. */
#define ROWS_PER_SUM 128
/* Below this, vec_exp() no longer falls. */
#define LEAST_EXPONENT (-87)

void LEVEL(reduce)(DnnReduceKind kind, DnnMatrix input, float *output) {
    const bool maximum = kind == DNN_REDUCE_MAX;
    const Vec neutral = vec_set(maximum ? -INFINITY : 0);
    for (int column = 0; column < input.columns; column += LANES) {
        const int lanes = lanes_at(column, input.columns);
        Vec total = neutral;
        for (int first = 0; first < input.rows; first += ROWS_PER_SUM) {
            Vec part = neutral;
            for (ptrdiff_t row = first; row < dnn_min(first + ROWS_PER_SUM, input.rows); row++) {
                Vec value = vec_load_n(input.data + row * input.pitch + column, lanes);
                part = maximum ? vec_max(value, part) : part + value;
            }
            total = maximum ? vec_max(part, total) : total + part;
        }
        if (kind == DNN_REDUCE_MEAN)
            total /= vec_set((float)input.rows);
        vec_store_n(output + column, total, lanes);
    }
}

static float largest_of(const float *values, int count, float least) {
    Vec most = vec_set(least);
    int i = 0;
    for (; i + LANES <= count; i += LANES)
        most = vec_max(vec_load(values + i), most);
    for (int lane = 0; lane < LANES; lane++)
        least = most[lane] > least ? most[lane] : least;
    for (; i < count; i++)
        least = values[i] > least ? values[i] : least;
    return least;
}

/* Stores exp(x - largest), which is exactly 0 for a masked score, and returns their sum. */
static float store_powers(const float *from, float *to, int count, float largest) {
    Vec sum = vec_zero();
    for (int i = 0; i < count; i += LANES) {
        const int lanes = lanes_at(i, count);
        const Vec x = vec_load_n(from + i, lanes) - vec_set(largest);
        vec_store_n(to + i, (Vec)((IntVec)vec_exp(x) & ~(x < vec_set(LEAST_EXPONENT))), lanes);
        sum += vec_load_n(to + i, lanes);
    }
    return vec_sum(sum);
}

void LEVEL(exponentials)(DnnMatrix scores, DnnRunningSoftmax *running) {
    for (ptrdiff_t row = 0; row < scores.rows; row++, running++) {
        float *values = scores.data + row * scores.pitch;
        const float largest = largest_of(values, scores.columns, running->largest);
        running->correction = running->sum == 0 ? 0 : expf(running->largest - largest);
        running->sum = running->sum * running->correction +
                       store_powers(values, values, scores.columns, largest);
        running->largest = largest;
    }
}

static void softmax_of_long_rows(DnnOperand input, DnnMatrix output) {
    for (ptrdiff_t row = 0; row < output.rows; row++) {
        const float *from = input.data + row * input.pitch;
        float *to = output.data + row * output.pitch;
        const float largest = largest_of(from, output.columns, -INFINITY);
        const Vec scale = vec_set(1 / store_powers(from, to, output.columns, largest));
        for (int i = 0; i < output.columns; i += LANES)
            vec_store_n(to + i, vec_load_n(to + i, lanes_at(i, output.columns)) * scale,
                        lanes_at(i, output.columns));
    }
}

/* Detectors have thousands of rows of a few classes. So the exponentials, which cost the most, are
 * a pass of their own, in which dense rows fill whole vectors. */
static void softmax_of_short_rows(DnnOperand input, DnnMatrix output) {
    for (ptrdiff_t row = 0; row < output.rows; row++) {
        const float *from = input.data + row * input.pitch;
        float largest = -INFINITY;
        for (int i = 0; i < output.columns; i++)
            largest = from[i] > largest ? from[i] : largest;
        for (int i = 0; i < output.columns; i++)
            output.data[row * output.pitch + i] = from[i] - largest;
    }

    const DnnMatrix joined = {output.data, 1, output.rows * output.columns, 0};
    LEVEL(unary)
    (&(DnnUnary){.kind = DNN_UNARY_EXP}, (DnnOperand){output.data, output.pitch, false},
     output.pitch == output.columns ? joined : output);

    for (ptrdiff_t row = 0; row < output.rows; row++) {
        float *values = output.data + row * output.pitch;
        double sum = 0;
        for (int i = 0; i < output.columns; i++)
            sum += values[i];
        const float scale = 1 / (float)sum;
        for (int i = 0; i < output.columns; i++)
            values[i] *= scale;
    }
}

void LEVEL(softmax)(DnnOperand input, DnnMatrix output) {
    (output.columns > 2 * LANES ? softmax_of_long_rows : softmax_of_short_rows)(input, output);
}

void LEVEL(softmax_columns)(DnnOperand input, DnnMatrix output) {
    for (int column = 0; column < output.columns; column += LANES) {
        const int lanes = lanes_at(column, output.columns);
        const float *from = input.data + column;
        float *to = output.data + column;
        Vec largest = vec_set(-INFINITY);
        Vec sum = vec_zero();
        for (ptrdiff_t row = 0; row < output.rows; row++)
            largest = vec_max(vec_load_n(from + row * input.pitch, lanes), largest);
        for (ptrdiff_t row = 0; row < output.rows; row++) {
            const Vec power = vec_exp(vec_load_n(from + row * input.pitch, lanes) - largest);
            vec_store_n(to + row * output.pitch, power, lanes);
            sum += power;
        }
        const Vec scale = vec_set(1) / sum;
        for (ptrdiff_t row = 0; row < output.rows; row++, to += output.pitch)
            vec_store_n(to, vec_load_n(to, lanes) * scale, lanes);
    }
}

/* A row is reduced as a matrix one vector wide, and then what that leaves. */
void LEVEL(reduce_rows)(DnnReduceKind kind, DnnMatrix input, DnnMatrix output) {
    const bool maximum = kind == DNN_REDUCE_MAX;
    const int whole = input.columns / LANES * LANES;
    for (ptrdiff_t row = 0; row < input.rows; row++) {
        float *values = input.data + row * input.pitch;
        float parts[2 * LANES];
        int count = whole ? LANES : 0;
        LEVEL(reduce)
        (maximum ? kind : DNN_REDUCE_SUM, (DnnMatrix){values, whole / LANES, count, LANES}, parts);
        for (int i = whole; i < input.columns; i++)
            parts[count++] = values[i];
        float total = maximum ? -INFINITY : 0;
        for (int i = 0; i < count; i++)
            total = !maximum ? total + parts[i] : parts[i] > total ? parts[i] : total;
        output.data[row * output.pitch] =
            kind == DNN_REDUCE_MEAN ? total / (float)input.columns : total;
    }
}
