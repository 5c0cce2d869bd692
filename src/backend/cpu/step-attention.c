/* Attention with an online softmax. A task takes some queries of one head through the keys, a block
 * at a time, so the scores never leave the cache. */
#include <float.h>

#include "src/backend/cpu/product.h"
#include "src/backend/cpu/step.h"

#define KEYS_AT_ONCE 256
/* Whole tiles on every level. */
#define QUERIES_AT_ONCE 24

typedef struct {
    const DnnCpuTask *task;
    int image, head;
    DnnCpuProduct keys, values;
    float *scores;
} Head;

static DnnOperand rows_from(const Head *head, const DnnView *view, int row) {
    const int depth = view->shape.dims[2] / head->task->step->node->params.attention.heads;
    return (DnnOperand){dnn_view_row(view, head->image, row) + (ptrdiff_t)head->head * depth,
                        view->pitch, false};
}

static DnnMatrix results_of(const Head *head, DnnRange queries) {
    const DnnOperand rows = rows_from(head, dnn_task_output(head->task), queries.from);
    return (DnnMatrix){(float *)rows.data, queries.to - queries.from, head->values.columns,
                       rows.pitch};
}

static DnnOperand bias_of(const Head *head, int query, int key) {
    const DnnNode *node = head->task->step->node;
    if (!node->inputs[DNN_ATTENTION_BIAS])
        return (DnnOperand){0};
    const DnnView *bias = dnn_task_input(head->task, DNN_ATTENTION_BIAS);
    const int *dims = bias->shape.dims;
    return (DnnOperand){dnn_view_row(bias, dnn_task_image(head->task) % dims[0], query % dims[1]) +
                            key,
                        dims[1] > 1 ? bias->pitch : 0, false};
}

/* Multiplies each row by the correction of its softmax. */
static void correct(const Head *head, DnnMatrix rows, const DnnRunningSoftmax *running) {
    head->task->level->binary(
        &(DnnBinary){.kind = DNN_BINARY_MUL}, (DnnOperand){rows.data, rows.pitch, false},
        (DnnOperand){&running->correction, sizeof *running / sizeof(float), true}, rows);
}

static void add_block(const Head *head, DnnRange queries, int key, DnnRunningSoftmax *running) {
    const DnnMatrix results = results_of(head, queries);
    const DnnMatrix scores = {head->scores, results.rows, head->keys.columns, KEYS_AT_ONCE};
    dnn_cpu_product_run(
        &head->keys,
        rows_from(head, dnn_task_input(head->task, DNN_ATTENTION_QUERIES), queries.from),
        bias_of(head, queries.from, key), scores);
    head->task->level->exponentials(scores, running);
    if (key > 0)
        correct(head, results, running);
    dnn_cpu_product_run(&head->values, (DnnOperand){scores.data, scores.pitch, false},
                        (DnnOperand){key > 0 ? results.data : NULL, results.pitch, false}, results);
}

static int depth_of(const DnnNode *node, DnnAttentionInput slot) {
    return node->inputs[slot]->shape.dims[2] / node->params.attention.heads;
}

/* The scratch holds the packed keys, the packed values, the scores, and each query's softmax. */
typedef struct {
    size_t values, scores, running;
} Offsets;

static Offsets offsets_of(const DnnCpuLevel *level, const DnnNode *node) {
    Offsets at = {
        .values = dnn_cpu_product_floats(level, depth_of(node, DNN_ATTENTION_KEYS), KEYS_AT_ONCE)};
    at.scores = at.values +
                dnn_cpu_product_floats(level, KEYS_AT_ONCE, depth_of(node, DNN_ATTENTION_VALUES));
    at.running = at.scores + (size_t)QUERIES_AT_ONCE * KEYS_AT_ONCE;
    return at;
}

static void pack_block(Head *head, int key, int count) {
    const DnnOperand keys = rows_from(head, dnn_task_input(head->task, DNN_ATTENTION_KEYS), key);
    const DnnOperand values =
        rows_from(head, dnn_task_input(head->task, DNN_ATTENTION_VALUES), key);
    head->keys.columns = head->values.depth = count;
    dnn_cpu_product_pack(&head->keys, keys.data, 1, keys.pitch,
                         head->task->step->node->params.attention.scale);
    dnn_cpu_product_pack(&head->values, values.data, values.pitch, 1, 1);
}

static void run_attention(const DnnCpuTask *task) {
    const DnnNode *node = task->step->node;
    const int heads = node->params.attention.heads,
              n_keys = node->inputs[DNN_ATTENTION_KEYS]->shape.dims[1];
    const DnnRange queries = dnn_task_range(task);
    const Offsets at = offsets_of(task->level, node);
    Head head = {task,
                 dnn_task_image(task) / heads,
                 dnn_task_image(task) % heads,
                 {task->level, depth_of(node, DNN_ATTENTION_KEYS), 0, task->scratch},
                 {task->level, 0, depth_of(node, DNN_ATTENTION_VALUES), task->scratch + at.values},
                 task->scratch + at.scores};
    DnnRunningSoftmax *running = (DnnRunningSoftmax *)(task->scratch + at.running);
    for (int i = queries.from; i < queries.to; i++)
        running[i] = (DnnRunningSoftmax){.largest = -FLT_MAX};
    for (int key = 0; key < n_keys; key += KEYS_AT_ONCE) {
        pack_block(&head, key, MIN(KEYS_AT_ONCE, n_keys - key));
        for (int i = queries.from; i < queries.to; i += QUERIES_AT_ONCE)
            add_block(&head, (DnnRange){i, MIN(i + QUERIES_AT_ONCE, queries.to)}, key, running + i);
    }
    for (int i = queries.from; i < queries.to; i++)
        running[i].correction = running[i].sum == 0 ? 0 : 1 / running[i].sum;
    correct(&head, results_of(&head, queries), running + queries.from);
}

bool dnn_cpu_attention_step(const DnnCpuTarget *target, DnnCpuStep *step) {
    const DnnNode *node = step->node;
    if (node->op != DNN_OP_ATTENTION)
        return false;
    const int *dims = node->output->shape.dims, n_heads = dims[0] * node->params.attention.heads;
    dnn_cpu_step_set(step, "attention", run_attention, n_heads,
                     dnn_cpu_choose_product_rows(target, dims[1], n_heads));
    step->scratch = offsets_of(target->level, node).running +
                    dims[1] * sizeof(DnnRunningSoftmax) / sizeof(float);
    return true;
}
