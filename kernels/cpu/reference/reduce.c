/* The operators that combine the values along an axis. */
#include "kernels/cpu/reference/operators.h"

#include <math.h>

#include "kernels/cpu/reference/walk.h"

/* `length` elements, `step` apart, in dense counting. */
typedef struct {
    ptrdiff_t first, step, length;
} Line;

static Line line_at(const DnnShape *shape, int first_axis, int last_axis, ptrdiff_t index) {
    ptrdiff_t step = dnn_span(shape, last_axis + 1, shape->rank);
    ptrdiff_t length = dnn_span(shape, first_axis, last_axis + 1);
    return (Line){index / step * length * step + index % step, step, length};
}

static float *on_line(const DnnView *view, Line line, ptrdiff_t i) {
    return dnn_element(view, line.first + i * line.step);
}

static float largest_on(const DnnView *view, Line line) {
    float largest = -INFINITY;
    for (ptrdiff_t i = 0; i < line.length; i++) {
        float value = *on_line(view, line, i);
        largest = value > largest ? value : largest;
    }
    return largest;
}

static float reduce_line(DnnReduceKind kind, const DnnView *view, Line line) {
    if (kind == DNN_REDUCE_MAX)
        return largest_on(view, line);
    double sum = 0;
    for (ptrdiff_t i = 0; i < line.length; i++)
        sum += *on_line(view, line, i);
    return (float)(kind == DNN_REDUCE_MEAN ? sum / (double)line.length : sum);
}

void dnn_reference_reduce(const DnnReduce *reduce, const DnnView *input, const DnnView *output) {
    ptrdiff_t count = dnn_span(&output->shape, 0, output->shape.rank);
    for (ptrdiff_t i = 0; i < count; i++) {
        Line line = line_at(&input->shape, reduce->first, reduce->last, i);
        *dnn_element(output, i) = reduce_line(reduce->kind, input, line);
    }
}

static void softmax_line(const DnnView *input, const DnnView *output, Line line) {
    float largest = largest_on(input, line);
    double sum = 0;
    for (ptrdiff_t i = 0; i < line.length; i++) {
        float power = expf(*on_line(input, line, i) - largest);
        *on_line(output, line, i) = power;
        sum += power;
    }
    for (ptrdiff_t i = 0; i < line.length; i++)
        *on_line(output, line, i) /= (float)sum;
}

void dnn_reference_softmax(int axis, const DnnView *input, const DnnView *output) {
    ptrdiff_t lines = dnn_span(&input->shape, 0, input->shape.rank) / input->shape.dims[axis];
    for (ptrdiff_t i = 0; i < lines; i++)
        softmax_line(input, output, line_at(&input->shape, axis, axis, i));
}
