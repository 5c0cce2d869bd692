/* A product of two computed matrices, as attention has. Each task packs a panel of the right one's
 * columns as if they were weights, and runs a pointwise convolution on the left one's rows. */
#include <string.h>

#include "src/backend/cpu/step.h"

static void run_matmul(const DnnCpuTask *task) {
    const DnnView *left = dnn_task_input(task, 0);
    const DnnView *right = dnn_task_input(task, 1);
    const DnnView *output = dnn_task_output(task);
    const int rows = left->shape.dims[1];
    const int depth = left->shape.dims[2];
    const int panel = task->level->max_panel;
    const size_t matrix = dnn_task_image(task);
    const int first = task->index % task->step->split.space.parts * panel;
    const int columns = MIN(panel, output->shape.dims[2] - first);
    const int width = dnn_round_up(columns, task->level->lanes);

    float *zeros = task->scratch;
    float *weights = zeros + width;
    memset(zeros, 0, sizeof(float) * width * (depth + 1));
    for (size_t k = 0; k < (size_t)depth; k++)
        memcpy(weights + k * width, right->data + (matrix * depth + k) * right->pitch + first,
               sizeof(float) * columns);
    const DnnLayer layer = {
        .input = {left->data + matrix * rows * left->pitch, 1, rows, depth, left->pitch, .held = 1},
        .output = {output->data + matrix * rows * output->pitch + first, 1, rows, columns,
                   output->pitch, .held = 1},
        .conv.window = {.size = {1, 1}, .stride = {1, 1}, .dilation = {1, 1}},
        .panel = width,
        .weights = weights,
        .bias = zeros,
        .slopes = zeros,
        .zeros = zeros,
    };
    task->level->convolve(&layer, (DnnRange){0, rows}, (DnnRange){0, columns});
}

bool dnn_cpu_matmul_step(const DnnCpuTarget *target, DnnCpuStep *step) {
    if (step->node->op != DNN_OP_MATMUL)
        return false;
    const int *right = step->node->inputs[1]->shape.dims;
    const int panel = target->level->max_panel;
    dnn_cpu_step_set(step, "matmul", run_matmul, right[0],
                     (DnnCpuCut){right[2], panel, dnn_divide_up(right[2], panel)});
    step->scratch = (size_t)panel * (right[1] + 1);
    return true;
}
