/* A depthwise convolution fused with the dense one that expands its input, the pointwise one that
 * projects its output, or both. They take turns on strips of rows, so the wide tensors between
 * them never leave the cache. The expansion's rows go round a ring, and within a band each is
 * computed once. */
#include "src/backend/cpu/step.h"

#define LINE_FLOATS 16

typedef struct {
    const DnnCpuConv *expansion, *depthwise, *projection; /* the first or the last may be NULL */
    int strip_rows, ring_rows;
    int pitch;
    size_t ring_floats, strip_floats;
    size_t copy_floats; /* for the rows that a dense layer is reading, in bf16 */
} Chain;

/* The input rows under some output rows, before they are clipped to the image. */
static DnnRange rows_under(const DnnWindow *window, DnnRange rows) {
    const int top = -window->pad_before[0];
    return (DnnRange){top + rows.from * window->stride[0],
                      top + (rows.to - 1) * window->stride[0] +
                          (window->size[0] - 1) * window->dilation[0] + 1};
}

static size_t copied_floats(const DnnCpuConv *conv, int rows) {
    return conv && dnn_cpu_conv_copies_input(conv)
               ? (size_t)rows * conv->width * dnn_cpu_conv_words(conv)
               : 0;
}

static Chain chain_of(const DnnCpuStep *step, int lanes) {
    const int middle = step->convs[0].algorithm != DNN_CPU_DEPTHWISE;
    const DnnCpuConv *depthwise = &step->convs[middle];
    const int *input = depthwise->node->inputs[DNN_CONV_INPUT]->shape.dims;
    Chain chain = {
        .expansion = middle ? &step->convs[0] : NULL,
        .depthwise = depthwise,
        .projection = middle + 1 < step->n_convs ? &step->convs[middle + 1] : NULL,
        .strip_rows = dnn_cpu_choose_strip_rows(depthwise),
        .pitch = dnn_round_up(depthwise->outputs, lanes),
    };
    /* Pixels a large power of two apart would compete for a few sets of the cache. */
    if (chain.pitch % (8 * LINE_FLOATS) == 0)
        chain.pitch += LINE_FLOATS;
    DnnRange under =
        rows_under(&depthwise->node->params.conv.window, (DnnRange){0, chain.strip_rows});
    chain.ring_rows = MIN(under.to - under.from, input[1]);
    if (chain.expansion)
        chain.ring_floats = (size_t)chain.ring_rows * input[2] * chain.pitch;
    if (chain.projection)
        chain.strip_floats = (size_t)chain.strip_rows * depthwise->width * chain.pitch;
    chain.copy_floats = MAX(copied_floats(chain.expansion, chain.ring_rows),
                            copied_floats(chain.projection, chain.strip_rows));
    return chain;
}

static DnnImage held_in(DnnImage image, float *scratch, int pitch, int top, int rows) {
    return (DnnImage){scratch, image.height, image.width, image.channels,
                      pitch,   top,          rows,        image.format};
}

static void convolve_rows(const DnnCpuLevel *level, const DnnCpuConv *conv, DnnLayer layer,
                          DnnRange rows, float *copy) {
    const DnnImage input = layer.input, *output = &layer.output;
    for (int y = rows.from; y < rows.to;) {
        const int end = MIN(rows.to, y + output->held - y % output->held);
        if (dnn_cpu_conv_copies_input(conv)) {
            level->to_bf16((DnnMatrix){dnn_image_row(&input, y), (end - y) * input.width,
                                       input.channels, input.pitch},
                           (uint32_t *)copy);
            layer.input = dnn_cpu_conv_copied_input(conv, input, copy);
            layer.input.top = y;
        }
        dnn_cpu_conv_kernel(conv, level)(&layer, (DnnRange){y * output->width, end * output->width},
                                         (DnnRange){0, output->channels});
        y = end;
    }
}

static void run_chain(const DnnCpuTask *task) {
    const Chain chain = chain_of(task->step, task->level->lanes);
    const DnnRange band = dnn_task_range(task);
    const int image = dnn_task_image(task);
    DnnLayer depthwise = dnn_cpu_conv_layer(chain.depthwise, task->views, image, 0);
    DnnLayer expansion = {0};
    DnnLayer projection = {0};
    if (chain.expansion) {
        expansion = dnn_cpu_conv_layer(chain.expansion, task->views, image, 0);
        expansion.output = depthwise.input =
            held_in(depthwise.input, task->scratch, chain.pitch, 0, chain.ring_rows);
    }
    if (chain.projection)
        projection = dnn_cpu_conv_layer(chain.projection, task->views, image, 0);

    float *copy = task->scratch + chain.ring_floats + chain.strip_floats;
    int expanded = 0; /* rows above this one are done with or in the ring */
    for (int y = band.from; y < band.to; y += chain.strip_rows) {
        const DnnRange strip = {y, MIN(y + chain.strip_rows, band.to)};
        if (chain.expansion) {
            DnnRange rows = rows_under(&depthwise.conv.window, strip);
            rows = (DnnRange){MAX(rows.from, expanded), MIN(rows.to, depthwise.input.height)};
            convolve_rows(task->level, chain.expansion, expansion, rows, copy);
            expanded = MAX(expanded, rows.to);
        }
        if (chain.projection)
            projection.input = depthwise.output =
                held_in(depthwise.output, task->scratch + chain.ring_floats, chain.pitch, y,
                        chain.strip_rows);
        task->level->depthwise(&depthwise, strip, (DnnRange){0, depthwise.output.channels});
        if (chain.projection)
            convolve_rows(task->level, chain.projection, projection, strip, copy);
    }
}

/* Describes the next node if it is a convolution, and nothing but its input reads `conv`'s result.
 */
static bool find_follower(const DnnCpuTarget *target, const DnnGraph *graph, const int *readers,
                          const DnnCpuConv *conv, DnnCpuConv *follower) {
    const DnnNode *node = conv->node;
    if ((guint)node->index + 1 == graph->nodes->len || readers[node->output->index] != 1)
        return false;
    const DnnNode *next = dnn_graph_node(graph, node->index + 1);
    if (next->op != DNN_OP_CONV || next->inputs[DNN_CONV_INPUT] != node->output)
        return false;
    *follower = dnn_cpu_choose_conv(target, next);
    return true;
}

/* Only a pointwise layer can copy its input strip by strip. */
static bool is_dense(const DnnCpuConv *conv) {
    return conv->algorithm == DNN_CPU_DIRECT && conv->groups == 1 &&
           (!dnn_cpu_conv_copies_input(conv) ||
            dnn_window_is_pointwise(&conv->node->params.conv.window));
}

/* Returns the length of the chain that starts with convs[0], and fills in the rest of it. */
static int find_chain(const DnnCpuTarget *target, const DnnGraph *graph, const int *readers,
                      DnnCpuConv *convs) {
    const bool expands = is_dense(&convs[0]);
    if (expands && !find_follower(target, graph, readers, &convs[0], &convs[1]))
        return 1;
    const DnnCpuConv *depthwise = &convs[expands];
    if (depthwise->algorithm != DNN_CPU_DEPTHWISE ||
        (expands && !dnn_cpu_choose_to_join_expansion(target, depthwise)))
        return 1;
    DnnCpuConv *last = &convs[expands + 1];
    const bool projects = find_follower(target, graph, readers, depthwise, last) &&
                          is_dense(last) &&
                          dnn_window_is_pointwise(&last->node->params.conv.window) &&
                          dnn_cpu_choose_to_join_projection(target, depthwise);
    return expands + 1 + projects;
}

bool dnn_cpu_chain_step(const DnnCpuTarget *target, const DnnGraph *graph, const int *readers,
                        DnnCpuStep *step) {
    /* Tensors of bytes are small enough to stay in the cache whole. */
    if (step->node->op != DNN_OP_CONV || dnn_tensor_is_bytes(step->node->inputs[DNN_CONV_INPUT]))
        return false;
    DnnCpuConv convs[DNN_CPU_MAX_CHAIN] = {dnn_cpu_choose_conv(target, step->node)};
    const int length = find_chain(target, graph, readers, convs);
    if (length == 1)
        return false;

    g_autoptr(GString) names = g_string_new(NULL);
    for (int i = 0; i < length; i++) {
        g_autofree char *name = dnn_cpu_conv_name(&convs[i]);
        g_string_append_printf(names, i ? "+%s" : "%s", name);
        step->convs[step->n_convs++] = convs[i];
    }
    const Chain chain = chain_of(step, target->level->lanes);
    step->node = convs[length - 1].node;
    step->scratch = chain.ring_floats + chain.strip_floats + chain.copy_floats;
    dnn_cpu_step_set(step, names->str, run_chain, chain.depthwise->images,
                     dnn_cpu_choose_bands(target, chain.depthwise, chain.expansion != NULL));
    return true;
}
