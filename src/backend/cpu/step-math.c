/* Pooling, resizing, elementwise functions and reductions as steps. */
#include "src/backend/cpu/step.h"
#include "src/graph/shape.h"

static int rows_in(const DnnShape *shape) {
    return (int)(dnn_shape_count(shape) / dnn_shape_channels(shape));
}

static void run_spatial(const DnnCpuTask *task) {
    const DnnNode *node = task->step->node;
    const DnnImage input = dnn_cpu_image(dnn_task_input(task, 0), dnn_task_image(task));
    const DnnImage output = dnn_cpu_image(dnn_task_output(task), dnn_task_image(task));
    if (node->op == DNN_OP_POOL)
        task->level->pool(&node->params.pool, &input, &output, dnn_task_range(task));
    else
        task->level->resize(&node->params.resize, &input, &output, dnn_task_range(task));
}

static bool spatial_step(const DnnCpuTarget *target, DnnCpuStep *step, const char *kernel,
                         size_t taps) {
    const DnnShape *shape = &step->node->output->shape;
    dnn_cpu_step_set(step, kernel, run_spatial, shape->dims[0],
                     dnn_cpu_choose_cut(target, shape->dims[1], 1, dnn_shape_count(shape) * taps));
    return true;
}

/* An operand can have all of the output's rows or one, and all of its columns or one. */
static bool is_operand(const DnnTensor *tensor, const DnnTensor *output) {
    const int rows = rows_in(&tensor->shape);
    return rows == 1 || rows == rows_in(&output->shape);
}

static DnnOperand operand_from(const DnnView *view, int row) {
    const int pitch = rows_in(&view->shape) == 1 ? 0 : view->pitch;
    return (DnnOperand){view->data + (size_t)row * pitch, pitch,
                        dnn_shape_channels(&view->shape) == 1};
}

/* Makes one long row of all the rows if they lie end to end, so that few channels fill vectors. */
static void join_rows(DnnOperand *operands, int n_operands, DnnMatrix *output) {
    bool dense = output->pitch == output->columns;
    for (int i = 0; i < n_operands; i++)
        dense &= operands[i].splat
                     ? operands[i].pitch == 0 || (operands[i].pitch == 1 && output->columns == 1)
                     : operands[i].pitch == output->columns;
    if (!dense)
        return;
    for (int i = 0; i < n_operands; i++)
        operands[i].splat = operands[i].pitch == 0;
    output->columns *= output->rows;
    output->rows = 1;
}

static DnnMatrix output_rows(const DnnCpuTask *task, DnnRange rows) {
    const DnnView *view = dnn_task_output(task);
    return (DnnMatrix){view->data + (size_t)rows.from * view->pitch, rows.to - rows.from,
                       dnn_shape_channels(&view->shape), view->pitch};
}

static void run_softmax(const DnnCpuTask *task) {
    const DnnRange rows = dnn_task_range(task);
    task->level->softmax(operand_from(dnn_task_input(task, 0), rows.from), output_rows(task, rows));
}

static void run_elementwise(const DnnCpuTask *task) {
    const DnnNode *node = task->step->node;
    const DnnRange rows = dnn_task_range(task);
    DnnMatrix output = output_rows(task, rows);
    DnnOperand operands[2] = {operand_from(dnn_task_input(task, 0), rows.from),
                              operand_from(dnn_task_input(task, node->n_inputs - 1), rows.from)};
    join_rows(operands, 2, &output);
    if (node->op == DNN_OP_UNARY)
        task->level->unary(&node->params.unary, operands[0], output);
    else
        task->level->binary(&node->params.binary, operands[0], operands[1], output);
}

static bool rows_step(const DnnCpuTarget *target, DnnCpuStep *step, const char *kernel,
                      void (*run)(const DnnCpuTask *task)) {
    const DnnNode *node = step->node;
    const DnnShape *shape = &node->output->shape;
    for (int i = 0; i < node->n_inputs; i++)
        if (!is_operand(node->inputs[i], node->output))
            return false;
    dnn_cpu_step_set(step, kernel, run, 1,
                     dnn_cpu_choose_cut(target, rows_in(shape), 1, dnn_shape_count(shape)));
    return true;
}

/* Output row r is reduced from `count` input rows that lie `inner` apart. */
static void run_reduce(const DnnCpuTask *task) {
    const DnnReduce *reduce = &task->step->node->params.reduce;
    const DnnView *input = dnn_task_input(task, 0);
    const DnnView *output = dnn_task_output(task);
    const DnnRange columns = dnn_task_range(task);
    const int count = rows_in(&input->shape) / rows_in(&output->shape);
    int inner = 1;
    for (int axis = reduce->last + 1; axis < input->shape.rank - 1; axis++)
        inner *= input->shape.dims[axis];

    const size_t row = dnn_task_image(task);
    const size_t first = row / inner * count * inner + row % inner;
    const DnnMatrix matrix = {input->data + first * input->pitch + columns.from, count,
                              columns.to - columns.from, inner * input->pitch};
    task->level->reduce(reduce->kind, matrix, output->data + row * output->pitch + columns.from);
}

static bool reduce_step(const DnnCpuTarget *target, DnnCpuStep *step) {
    const DnnReduce *reduce = &step->node->params.reduce;
    const DnnShape *input = &step->node->inputs[0]->shape;
    const int rows = rows_in(&step->node->output->shape);
    if (reduce->kind > DNN_REDUCE_MAX || reduce->last == input->rank - 1)
        return false;
    dnn_cpu_step_set(step, "reduce", run_reduce, rows,
                     dnn_cpu_choose_cut(target, dnn_shape_channels(input), target->level->lanes,
                                        dnn_shape_count(input) / rows));
    return true;
}

static bool has_unary_kernel(DnnUnaryKind kind) {
    return kind <= DNN_UNARY_LAST_FUSABLE || kind == DNN_UNARY_TANH || kind == DNN_UNARY_EXP;
}

bool dnn_cpu_math_step(const DnnCpuTarget *target, DnnCpuStep *step) {
    const DnnParams *params = &step->node->params;
    switch (step->node->op) {
    case DNN_OP_POOL:
        return params->pool.kind <= DNN_POOL_AVERAGE &&
               spatial_step(target, step, "pool",
                            (size_t)params->pool.window.size[0] * params->pool.window.size[1]);
    case DNN_OP_RESIZE:
        return spatial_step(target, step, "resize", params->resize.linear ? 4 : 1);
    case DNN_OP_UNARY:
        return has_unary_kernel(params->unary.kind) &&
               rows_step(target, step, "unary", run_elementwise);
    case DNN_OP_BINARY:
        return params->binary.kind <= DNN_BINARY_PRELU &&
               rows_step(target, step, "binary", run_elementwise);
    case DNN_OP_SOFTMAX:
        return params->axis == step->node->output->shape.rank - 1 &&
               rows_step(target, step, "softmax", run_softmax);
    case DNN_OP_REDUCE:
        return reduce_step(target, step);
    default:
        return false;
    }
}
