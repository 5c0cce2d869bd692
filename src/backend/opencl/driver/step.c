#include "src/backend/opencl/driver/step.h"

#include <CL/cl_half.h>
#include <string.h>

#include "src/backend/opencl/driver/program.h"
#include "src/base/shape.h"

#define LARGEST_HALF 65504.0f

typedef struct {
    int tensor; /* an index into the step's tensors, or -1 for the bytes */
    size_t size;
    guint8 bytes[256];
} Argument;

DnnClStep *dnn_cl_step_new(const DnnNode *node, const char *file, const char *kernel, int group) {
    DnnClStep *step = g_new(DnnClStep, 1);
    *step = (DnnClStep){
        .node = node,
        .file = file,
        .kernel = kernel,
        .defines = g_string_new(NULL),
        .tensors = g_array_new(FALSE, FALSE, sizeof(DnnClTensor)),
        .arguments = g_array_new(FALSE, FALSE, sizeof(Argument)),
        .group = group,
        .groups = {1, 1},
    };
    g_strlcpy(step->label, kernel, sizeof step->label);
    return step;
}

void dnn_cl_step_free(DnnClStep *step) {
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
    Argument argument = {.tensor = (int)step->tensors->len};
    g_array_append_val(step->tensors, tensor);
    g_array_append_val(step->arguments, argument);
}

void dnn_cl_step_add_buffer(DnnClStep *step, cl_mem buffer) {
    dnn_cl_step_add_bytes(step, &buffer, sizeof(cl_mem));
}

void dnn_cl_step_add_bytes(DnnClStep *step, const void *value, size_t size) {
    Argument argument = {.tensor = -1, .size = size};
    g_return_if_fail(size <= sizeof argument.bytes);
    memcpy(argument.bytes, value, size);
    g_array_append_val(step->arguments, argument);
}

void dnn_cl_step_cover(DnnClStep *step, size_t items) {
    step->groups[0] = dnn_cl_divide_up(items, step->group);
}

char *dnn_cl_step_options(const DnnClStep *step) {
    guint fp16 = 0;
    for (guint i = 0; i < step->tensors->len; i++)
        if (g_array_index(step->tensors, DnnClTensor, i).element_size == sizeof(cl_half))
            fp16 |= 1U << i;
    GString *options = g_string_new(step->defines->str);
    g_string_append_printf(options, " -DGROUP=%d -DFP16_MASK=%u", step->group, fp16);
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
        const Argument *argument = &g_array_index(step->arguments, Argument, i);
        if (argument->tensor < 0) {
            status = clSetKernelArg(kernel, index++, argument->size, argument->bytes);
            continue;
        }
        status = dnn_cl_tensor_bind(&g_array_index(step->tensors, DnnClTensor, argument->tensor),
                                    request, 0, kernel, index);
        index += 2;
    }
    if (!dnn_cl_check(status, "setting a kernel's arguments", error))
        g_clear_pointer(&kernel, clReleaseKernel);
    return kernel;
}

cl_int dnn_cl_step_launch(const DnnClStep *step, cl_kernel kernel, cl_command_queue queue,
                          int n_slots, cl_event *done) {
    size_t local[3] = {step->group, 1, 1};
    size_t global[3] = {step->groups[0] * step->group, step->groups[1], n_slots};
    return clEnqueueNDRangeKernel(queue, kernel, 3, NULL, global, local, 0, NULL, done);
}

DnnClTensor dnn_cl_tensor_in_arena(const DnnClNetwork *network, const DnnTensor *tensor) {
    return (DnnClTensor){.place = network->plan->tensors[tensor->index],
                         .element_size = dnn_storage_size(network->storage[tensor->index]),
                         .channels = dnn_shape_channels(&tensor->shape)};
}

gboolean dnn_cl_tensor_of(DnnClNetwork *network, const DnnTensor *tensor, DnnClTensor *result,
                          GError **error) {
    if (!tensor->data) {
        *result = dnn_cl_tensor_in_arena(network, tensor);
        return TRUE;
    }
    if (!dnn_cl_tensor_upload(network, tensor->data, dnn_shape_count(&tensor->shape), sizeof(float),
                              result, error))
        return FALSE;
    result->channels = result->place.pitch = dnn_shape_channels(&tensor->shape);
    return TRUE;
}

void dnn_cl_to_fp16(const float *values, cl_half *fp16, size_t count) {
    for (size_t i = 0; i < count; i++)
        fp16[i] = cl_half_from_float(CLAMP(values[i], -LARGEST_HALF, LARGEST_HALF), CL_HALF_RTE);
}

gboolean dnn_cl_tensor_upload(DnnClNetwork *network, const float *values, size_t count,
                              int element_size, DnnClTensor *result, GError **error) {
    g_autofree cl_half *fp16 = element_size == sizeof(cl_half) ? g_new(cl_half, count) : NULL;
    if (fp16)
        dnn_cl_to_fp16(values, fp16, count);
    cl_mem buffer = dnn_cl_backend_allocate(network->backend, count * element_size,
                                            fp16 ? (const void *)fp16 : values, error);
    *result = (DnnClTensor){.constant = buffer, .element_size = element_size};
    if (buffer)
        g_ptr_array_add(network->buffers, buffer);
    return buffer != NULL;
}

bool dnn_cl_tensor_is_aligned(const DnnClTensor *tensor, int lanes) {
    return tensor->channels % lanes == 0 && tensor->place.pitch % lanes == 0 &&
           tensor->place.offset % ((size_t)lanes * tensor->element_size) == 0;
}

cl_int dnn_cl_tensor_bind(const DnnClTensor *tensor, const DnnClRequest *request, int first_slot,
                          cl_kernel kernel, cl_uint index) {
    int block = tensor->place.block;
    cl_mem buffer = tensor->constant ? tensor->constant : request->blocks[block];
    if (tensor->unused)
        buffer = NULL;
    size_t slot_size = tensor->constant ? 0 : request->network->plan->blocks[block];
    cl_uint4 layout = {{tensor->place.offset + first_slot * slot_size, slot_size,
                        tensor->place.pitch, tensor->channels}};
    cl_int status = clSetKernelArg(kernel, index, sizeof(cl_mem), &buffer);
    return status != CL_SUCCESS ? status
                                : clSetKernelArg(kernel, index + 1, sizeof layout, &layout);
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
