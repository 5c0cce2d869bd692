/* The ways in which a convolution can be divided among work-items, and the choice among them. */
#pragma once

#include "src/backend/opencl/objects.h"

/* The sizes of a convolution; `Geometry` in epilogue.cl. */
typedef struct {
    cl_int pixels;
    cl_int in_height, in_width, out_height, out_width;
    cl_int size[2], stride[2], dilation[2], pad[2];
    cl_int group_inputs, group_outputs;
    cl_int columns;
    cl_int slices, slice_steps;
} DnnClGeometry;

/* Each is the .cl file of that name. */
typedef enum {
    DNN_CL_DEPTHWISE,
    DNN_CL_DIRECT,
    DNN_CL_SEPARABLE,
    DNN_CL_TILED,
    DNN_CL_TENSOR_CORES
} DnnClKind;

/* The kernel's macros, under the same names. */
typedef struct DnnClVariant {
    DnnClKind kind;
    int pixels, quads; /* of a work-item; on tensor cores, of a warp */
    int down, across;  /* work-items, or warps, in a group */
    int split;         /* direct and separable only */
    int depth, stages; /* products only */
    int waves; /* products only: slice the sum until each compute unit has this many groups */
    /* Left to itself, NVIDIA's compiler saves registers by waiting for each load in turn, which
     * doubles the time of a small layer. 0 leaves it to itself. */
    int registers;
    int exchanges; /* direct only: a sub-group shares its loads of the input */
    /* It may be chosen without tuning. Few are, since each is a program to build. */
    bool is_default;
} DnnClVariant;

/* Ends with a row whose `pixels` is 0. */
extern const DnnClVariant dnn_cl_variants[];

/* All of it but `waves`, which changes no program. */
void dnn_cl_variant_name(const DnnClVariant *variant, char *name, size_t size);

/* A convolution, laid out for one variant. */
typedef struct DnnClLayer {
    const DnnNode *node;
    DnnClVariant variant;
    DnnClGeometry geometry;
    int groups;        /* of the packed weights: a depthwise layer is one group of one input */
    int source_inputs; /* channels of a group before the input is widened, if it is */
    size_t widened_bytes, partial_bytes; /* its scratch space, in this order */
    const struct DnnClLayer *filter;     /* separable only: the depthwise layer that it runs too */
} DnnClLayer;

/* Vectors of local memory for separable.cl: 24 KiB. */
#define DNN_CL_SEPARABLE_CAPACITY 1536

/* FALSE if the variant cannot run this node on this device. The network's layers before the node
 * must have been chosen. */
bool dnn_cl_layer_init(DnnClLayer *layer, const DnnClNetwork *network, const DnnNode *node,
                       const DnnClVariant *variant);

/* Takes the backend's forced variant, else the tuned one, else the cheapest by estimate. */
DnnClLayer dnn_cl_layer_choose(const DnnClNetwork *network, const DnnNode *node);

/* Remembers on disk that this variant is the best for all layers like this one. */
void dnn_cl_layer_remember(const DnnClNetwork *network, const DnnNode *node,
                           const DnnClVariant *variant);

bool dnn_cl_layer_is_pointwise(const DnnClLayer *layer);
/* Input channels in one load. */
int dnn_cl_layer_chunk(const DnnClLayer *layer);
/* Work-items in a group, and the groups along the launch's two dimensions. */
int dnn_cl_layer_group(const DnnClLayer *layer);
void dnn_cl_layer_grid(const DnnClLayer *layer, size_t groups[2]);
/* Bytes of local memory that a group needs. */
size_t dnn_cl_layer_local_memory(const DnnClLayer *layer);

/* Microseconds, roughly, from the device's properties alone. A separable layer's leave out what its
 * depthwise layer would have taken. */
double dnn_cl_layer_estimate(const DnnClLayer *layer, const DnnClBackend *backend);

/* The weights as the variant's kernel reads them, to be freed; NULL if there is no memory. */
float *dnn_cl_layer_pack(const DnnClLayer *layer, size_t *count);
