#include "src/backend/opencl/driver/step.h"

#include <string.h>

#include "src/backend/opencl/driver/program.h"

DnnClStep *dnn_cl_step_new(const DnnNode *node, const char *file, const char *kernel, int group) {
    DnnClStep *step = g_new(DnnClStep, 1);
    *step = (DnnClStep){
        .node = node,
        .file = file,
        .kernel = kernel,
        .defines = g_string_new(NULL),
        .tensors = g_array_new(FALSE, FALSE, sizeof(DnnClTensor)),
        .arguments = g_array_new(FALSE, FALSE, sizeof(DnnClArgument)),
        .group = group,
        .groups = {1, 1},
    };
    g_strlcpy(step->label, kernel, sizeof step->label);
    return step;
}

static bool touches_bytes(const DnnNode *node) {
    return dnn_tensor_is_bytes(node->output) || dnn_tensor_is_bytes(node->inputs[0]);
}

DnnClStep *dnn_cl_step_append(DnnClNetwork *network, const DnnNode *node, const char *file,
                              const char *kernel, int group) {
    DnnClStep *step = dnn_cl_step_new(node, file, kernel, MIN(group, network->max_group));
    if (network->backend->has_tensor_cores)
        dnn_cl_step_define(step, "PTX", 1);
    step->has_formats = touches_bytes(node);
    g_ptr_array_add(network->steps, step);
    return step;
}

void dnn_cl_step_free(DnnClStep *step) {
    g_free(step->text);
    g_string_free(step->defines, TRUE);
    g_array_unref(step->tensors);
    g_array_unref(step->arguments);
    g_free(step);
}

void dnn_cl_step_define(DnnClStep *step, const char *name, int value) {
    g_string_append_printf(step->defines, " -D%s=%d", name, value);
}

void dnn_cl_step_define_name(DnnClStep *step, const char *name, const char *value) {
    g_string_append_printf(step->defines, " -D%s=%s", name, value);
}

void dnn_cl_step_add_tensor(DnnClStep *step, DnnClTensor tensor) {
    DnnClArgument argument = {DNN_CL_TENSOR, .tensor = (int)step->tensors->len};
    g_array_append_val(step->tensors, tensor);
    g_array_append_val(step->arguments, argument);
    if (step->has_formats)
        dnn_cl_step_add(step, cl_float2, {tensor.scale, tensor.zero_point});
}

void dnn_cl_step_add_buffer(DnnClStep *step, cl_mem buffer) {
    DnnClArgument argument = {DNN_CL_BUFFER, .buffer = buffer};
    g_array_append_val(step->arguments, argument);
}

void dnn_cl_step_add_value(DnnClStep *step, const char *type, const void *value, size_t size) {
    DnnClArgument argument = {DNN_CL_VALUE, .type = type, .size = size};
    g_return_if_fail(size <= sizeof argument.bytes);
    memcpy(argument.bytes, value, size);
    g_array_append_val(step->arguments, argument);
}

void dnn_cl_step_add_slots(DnnClStep *step, DnnClFold fold) {
    DnnClArgument argument = {.kind = DNN_CL_SLOTS};
    g_array_append_val(step->arguments, argument);
    for (guint i = 0; i < step->tensors->len; i++)
        if (!dnn_cl_tensor_spans_slots(dnn_cl_step_tensor(step, i)))
            return;
    step->fold = fold;
}

void dnn_cl_step_cover(DnnClStep *step, size_t items) {
    step->groups[0] = dnn_cl_divide_up(items, step->group);
}

static guint mask_of(const DnnClStep *step, int element_size) {
    guint mask = 0;
    for (guint i = 0; i < step->tensors->len; i++)
        mask |= (guint)(dnn_cl_step_tensor(step, i)->element_size == element_size) << i;
    return mask;
}

char *dnn_cl_step_defines(const DnnClStep *step) {
    GString *defines = g_string_new(step->defines->str);
    g_string_append_printf(defines, " -DFP16_MASK=%u", mask_of(step, sizeof(cl_half)));
    if (step->has_formats)
        g_string_append_printf(defines, " -DBYTE_MASK=%u", mask_of(step, sizeof(cl_char)));
    return g_string_free(defines, FALSE);
}

char *dnn_cl_step_options(const DnnClStep *step) {
    g_autofree char *defines = dnn_cl_step_defines(step);
    GString *options = g_string_new(defines);
    g_string_append_printf(options, " -DGROUP=%d", step->group);
    if (step->for_hopper)
        g_string_append(options, DNN_CL_FOR_HOPPER);
    if (step->needs_newer_language)
        g_string_append(options, DNN_CL_NEWER_LANGUAGE);
    if (step->registers)
        g_string_append_printf(options, " -DHAS_REGISTER_BUDGET -cl-nv-maxrregcount=%d",
                               step->registers);
    return g_string_free(options, FALSE);
}

cl_kernel dnn_cl_step_bind(const DnnClStep *step, const DnnClRequest *request, GError **error) {
    cl_kernel kernel = dnn_cl_kernel_new(step->program, step->kernel, error);
    if (!kernel)
        return NULL;
    cl_int status = CL_SUCCESS;
    cl_uint index = 0;
    for (guint i = 0; i < step->arguments->len && status == CL_SUCCESS; i++) {
        const DnnClArgument *argument = dnn_cl_step_argument(step, i);
        if (argument->kind == DNN_CL_TENSOR)
            status = dnn_cl_tensor_bind(dnn_cl_step_tensor(step, argument->tensor), request, 0,
                                        kernel, index++);
        else if (argument->kind == DNN_CL_BUFFER)
            status = clSetKernelArg(kernel, index, sizeof(cl_mem), &argument->buffer);
        else if (argument->kind == DNN_CL_VALUE)
            status = clSetKernelArg(kernel, index, argument->size, argument->bytes);
        else
            status = clSetKernelArg(kernel, index, sizeof(cl_int), &(cl_int){1});
        index++;
    }
    if (!dnn_cl_check(status, "setting a kernel's arguments", error))
        g_clear_pointer(&kernel, clReleaseKernel);
    return kernel;
}

static cl_int set_slots(const DnnClStep *step, cl_kernel kernel, cl_int n_slots) {
    cl_uint index = 0;
    for (guint i = 0; dnn_cl_step_argument(step, i)->kind != DNN_CL_SLOTS; i++)
        index += dnn_cl_step_argument(step, i)->kind == DNN_CL_TENSOR ? 2 : 1;
    return clSetKernelArg(kernel, index, sizeof n_slots, &n_slots);
}

cl_int dnn_cl_step_launch(const DnnClStep *step, cl_kernel kernel, cl_command_queue queue,
                          int n_slots, cl_event *done) {
    const DnnClFold *fold = &step->fold;
    size_t local[3] = {step->group, 1, 1};
    size_t global[3] = {step->groups[0] * step->group, step->groups[1], n_slots};
    if (fold->per_group) {
        cl_int status = set_slots(step, kernel, n_slots);
        if (status != CL_SUCCESS)
            return status;
        global[0] = dnn_cl_divide_up((size_t)fold->items * n_slots, fold->per_group) *
                    fold->across * step->group;
        global[2] = 1;
    }
    return clEnqueueNDRangeKernel(queue, kernel, 3, NULL, global, local, 0, NULL, done);
}

const char *dnn_cl_activation_name(DnnUnaryKind kind) {
    static const char *const names[] = {
        [DNN_UNARY_NONE] = "ACT_NONE",
        [DNN_UNARY_CLAMP] = "ACT_CLAMP",
        [DNN_UNARY_LEAKY_RELU] = "ACT_LEAKY_RELU",
        [DNN_UNARY_SIGMOID] = "ACT_SIGMOID",
        [DNN_UNARY_SILU] = "ACT_SILU",
        [DNN_UNARY_HARD_SIGMOID] = "ACT_HARD_SIGMOID",
        [DNN_UNARY_HARD_SWISH] = "ACT_HARD_SWISH",
        [DNN_UNARY_GELU] = "ACT_GELU",
        [DNN_UNARY_GELU_TANH] = "ACT_GELU_TANH",
        [DNN_UNARY_TANH] = "ACT_TANH",
        [DNN_UNARY_EXP] = "ACT_EXP",
        [DNN_UNARY_LOG] = "ACT_LOG",
        [DNN_UNARY_SQRT] = "ACT_SQRT",
        [DNN_UNARY_ABS] = "ACT_ABS",
        [DNN_UNARY_ERF] = "ACT_ERF",
        [DNN_UNARY_SIN] = "ACT_SIN",
        [DNN_UNARY_COS] = "ACT_COS",
        [DNN_UNARY_SOFTPLUS] = "ACT_SOFTPLUS",
        [DNN_UNARY_ELU] = "ACT_ELU",
        [DNN_UNARY_FLOOR] = "ACT_FLOOR",
        [DNN_UNARY_ROUND] = "ACT_ROUND",
        [DNN_UNARY_TRUNCATE] = "ACT_TRUNCATE",
        [DNN_UNARY_IS_NAN] = "ACT_IS_NAN",
    };
    return names[kind];
}

const char *dnn_cl_operator_name(DnnBinaryKind kind) {
    static const char *const names[] = {
        [DNN_BINARY_ADD] = "OP_ADD",     [DNN_BINARY_SUB] = "OP_SUB",
        [DNN_BINARY_MUL] = "OP_MUL",     [DNN_BINARY_DIV] = "OP_DIV",
        [DNN_BINARY_MIN] = "OP_MIN",     [DNN_BINARY_MAX] = "OP_MAX",
        [DNN_BINARY_PRELU] = "OP_PRELU", [DNN_BINARY_POW] = "OP_POW",
        [DNN_BINARY_EQUAL] = "OP_EQUAL", [DNN_BINARY_LESS] = "OP_LESS",
        [DNN_BINARY_MASK] = "OP_MASK",
    };
    return names[kind];
}
