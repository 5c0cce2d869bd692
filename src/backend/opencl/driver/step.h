/* One kernel launch of a network: what to build, its arguments and its size. Steps are immutable
 * once the network is prepared; each request binds them to its own arena. */
#pragma once

#include "src/backend/opencl/driver/tensor.h"
#include "src/graph/ops.h"

typedef enum { DNN_CL_TENSOR, DNN_CL_BUFFER, DNN_CL_VALUE, DNN_CL_SLOTS } DnnClArgumentKind;

typedef struct {
    DnnClArgumentKind kind;
    int tensor;       /* an index into the step's tensors */
    cl_mem buffer;    /* of constants */
    const char *type; /* of a value, as the kernel names it */
    size_t size;
    guint8 bytes[256];
} DnnClArgument;

/* A step whose items run through all slots of a batch has `across` groups along dimension 0 for
 * each `per_group` items. */
typedef struct {
    int items; /* of one slot */
    int per_group, across;
} DnnClFold;

typedef struct DnnClStep {
    const DnnNode *node;
    const char *file, *kernel;
    char *text;     /* if set, the program's source, and `file` only names it */
    char label[64]; /* the kernel and its variant, for profiles */
    guint64 multiply_adds;
    GString *defines;
    cl_program program; /* the context's */
    GArray *tensors;    /* DnnClTensor */
    GArray *arguments;  /* DnnClArgument */
    int registers;      /* NVIDIA only: the most for each work-item; 0: the compiler's choice */
    bool for_hopper;    /* see DNN_CL_FOR_HOPPER */
    bool needs_newer_language;
    int group;         /* work-items */
    size_t groups[2];  /* the third dimension counts the slots, unless they are folded */
    DnnClFold fold;    /* all zero if they are not */
    bool has_formats;  /* its node has bytes, so each tensor is followed by its format */
    bool waits_itself; /* its kernel has WAIT_FOR_INPUTS() */
    const struct DnnClMerged *merged; /* the launch that it shares, or NULL */
} DnnClStep;

DnnClStep *dnn_cl_step_new(const DnnNode *node, const char *file, const char *kernel, int group);
/* A new step at the end of the network, in groups of at most that size. */
DnnClStep *dnn_cl_step_append(DnnClNetwork *network, const DnnNode *node, const char *file,
                              const char *kernel, int group);
void dnn_cl_step_free(DnnClStep *step);

void dnn_cl_step_define(DnnClStep *step, const char *name, int value);
void dnn_cl_step_define_name(DnnClStep *step, const char *name, const char *value);

/* These add the kernel's arguments, in order. The network owns the buffers. */
void dnn_cl_step_add_tensor(DnnClStep *step, DnnClTensor tensor);
void dnn_cl_step_add_buffer(DnnClStep *step, cl_mem buffer);
void dnn_cl_step_add_value(DnnClStep *step, const char *type, const void *value, size_t size);
#define dnn_cl_step_add(step, type, ...)                                                           \
    dnn_cl_step_add_value(step, &#type[sizeof "cl_" - 1], &(type){__VA_ARGS__}, sizeof(type))
/* An int: the slots that the items run through. They do if the layout of every tensor allows it, so
 * those must have been added. */
void dnn_cl_step_add_slots(DnnClStep *step, DnnClFold fold);

static inline DnnClTensor *dnn_cl_step_tensor(const DnnClStep *step, guint index) {
    return &g_array_index(step->tensors, DnnClTensor, index);
}

static inline DnnClArgument *dnn_cl_step_argument(const DnnClStep *step, guint index) {
    return &g_array_index(step->arguments, DnnClArgument, index);
}

/* Sizes the launch for this many work-items. */
void dnn_cl_step_cover(DnnClStep *step, size_t items);

/* Its -D options but for GROUP, and all of the compiler's options. Both are to be freed. */
char *dnn_cl_step_defines(const DnnClStep *step);
char *dnn_cl_step_options(const DnnClStep *step);

/* Makes a kernel object whose arguments are set for the request's arena. */
cl_kernel dnn_cl_step_bind(const DnnClStep *step, const DnnClRequest *request, GError **error);
cl_int dnn_cl_step_launch(const DnnClStep *step, cl_kernel kernel, cl_command_queue queue,
                          int n_slots, cl_event *done);

/* The macros in activation.cl and operators.cl. */
const char *dnn_cl_activation_name(DnnUnaryKind kind);
const char *dnn_cl_operator_name(DnnBinaryKind kind);
