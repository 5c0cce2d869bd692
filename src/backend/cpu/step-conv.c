/* One convolution as a step. */
#include "kernels/cpu/winograd.h"
#include "src/backend/cpu/step.h"

static void run_conv(const DnnCpuTask *task) {
    const DnnCpuConv *conv = &task->step->convs[0];
    const DnnCpuSplit *split = &task->step->split;
    const int parts = split->space.parts * split->channels.parts;
    const int whole = task->index / parts;
    const int part = task->index % parts;
    const DnnRange space =
        dnn_cpu_part(split->space,
                     split->by_channels ? part % split->space.parts : part / split->channels.parts);
    const DnnRange channels =
        dnn_cpu_part(split->channels,
                     split->by_channels ? part / split->space.parts : part % split->channels.parts);
    const DnnLayer layer =
        dnn_cpu_conv_layer(conv, task->views, whole / conv->groups, whole % conv->groups);

    if (conv->algorithm == DNN_CPU_WINOGRAD)
        task->level->winograd(&layer, conv->points, space, channels, task->scratch);
    else if (conv->algorithm == DNN_CPU_DEPTHWISE)
        task->level->depthwise(&layer, space, channels);
    else
        task->level->convolve(&layer, space, channels);
}

static int longest_part(DnnCpuCut cut) {
    int longest = 0;
    for (int i = 0; i < cut.parts; i++) {
        DnnRange part = dnn_cpu_part(cut, i);
        longest = MAX(longest, part.to - part.from);
    }
    return longest;
}

bool dnn_cpu_conv_step(const DnnCpuTarget *target, DnnCpuStep *step) {
    if (step->node->op != DNN_OP_CONV)
        return false;
    const DnnCpuConv conv = dnn_cpu_choose_conv(target, step->node);
    g_autofree char *name = dnn_cpu_conv_name(&conv);
    step->convs[step->n_convs++] = conv;
    step->split = dnn_cpu_choose_split(target, &conv);
    dnn_cpu_step_set(step, name, run_conv, conv.images * conv.groups * step->split.channels.parts,
                     step->split.space);
    if (conv.algorithm == DNN_CPU_WINOGRAD)
        step->scratch = dnn_winograd_scratch(conv.points, longest_part(step->split.space),
                                             conv.inputs, conv.panel);
    return true;
}
