/* One kernel launch of a network: what to build, its arguments and its size. Steps are immutable
 * once the network is prepared; each request binds them to its own arena. */
#pragma once

#include "src/backend/opencl/driver/objects.h"
#include "src/graph/ops.h"

/* A tensor as a kernel takes it: see tensor.cl. */
typedef struct {
    cl_mem constant; /* NULL for a tensor in the arena */
    bool unused;     /* the kernel gets no buffer for it: each one makes a launch dearer */
    DnnPlace place;
    int element_size;
    int channels;
} DnnClTensor;

typedef struct DnnClStep {
    const DnnNode *node;
    const char *file, *kernel;
    char label[64]; /* the kernel and its variant, for profiles */
    guint64 multiply_adds;
    GString *defines;
    cl_program program; /* the context's */
    GArray *tensors;    /* DnnClTensor */
    GArray *arguments;
    int registers;    /* NVIDIA only: the most for each work-item; 0: the compiler's choice */
    int group;        /* work-items */
    size_t groups[2]; /* the third dimension counts the slots */
} DnnClStep;

DnnClStep *dnn_cl_step_new(const DnnNode *node, const char *file, const char *kernel, int group);
void dnn_cl_step_free(DnnClStep *step);

void dnn_cl_step_define(DnnClStep *step, const char *name, int value);
void dnn_cl_step_define_name(DnnClStep *step, const char *name, const char *value);

/* These add the kernel's arguments, in order. The network owns the buffers. */
void dnn_cl_step_add_tensor(DnnClStep *step, DnnClTensor tensor);
void dnn_cl_step_add_buffer(DnnClStep *step, cl_mem buffer);
void dnn_cl_step_add_bytes(DnnClStep *step, const void *value, size_t size);
#define dnn_cl_step_add(step, type, ...)                                                           \
    dnn_cl_step_add_bytes(step, &(type){__VA_ARGS__}, sizeof(type))

/* Sizes the launch for this many work-items. */
void dnn_cl_step_cover(DnnClStep *step, size_t items);

/* All -D options, those of tensor.cl among them. To be freed. */
char *dnn_cl_step_options(const DnnClStep *step);

/* Makes a kernel object whose arguments are set for the request's arena. */
cl_kernel dnn_cl_step_bind(const DnnClStep *step, const DnnClRequest *request, GError **error);
cl_int dnn_cl_step_launch(const DnnClStep *step, cl_kernel kernel, cl_command_queue queue,
                          int n_slots, cl_event *done);

/* A tensor that the graph computes. */
DnnClTensor dnn_cl_tensor_in_arena(const DnnClNetwork *network, const DnnTensor *tensor);
/* Any tensor of the graph; a constant is uploaded. */
gboolean dnn_cl_tensor_of(DnnClNetwork *network, const DnnTensor *tensor, DnnClTensor *result,
                          GError **error);
/* Uploads `count` values, as floats or fp16, for the network to keep. */
gboolean dnn_cl_tensor_upload(DnnClNetwork *network, const float *values, size_t count,
                              int element_size, DnnClTensor *result, GError **error);
/* Whether each row starts on, and is a whole number of, vectors of `lanes` elements. */
bool dnn_cl_tensor_is_aligned(const DnnClTensor *tensor, int lanes);
/* Sets arguments `index` and `index + 1`. Slot 0 of the launch is the request's `first_slot`. */
cl_int dnn_cl_tensor_bind(const DnnClTensor *tensor, const DnnClRequest *request, int first_slot,
                          cl_kernel kernel, cl_uint index);

/* Rounds to the nearest half, and saturates as the kernels do. */
void dnn_cl_to_fp16(const float *values, cl_half *fp16, size_t count);

/* The macros in activation.cl and operators.cl. */
const char *dnn_cl_activation_name(DnnUnaryKind kind);
const char *dnn_cl_operator_name(DnnBinaryKind kind);
