#include "src/backend/opencl/variant.h"

#include <math.h>
#include <string.h>

#include "config.h"
#include "src/backend/cache.h"

#define CACHE_KIND "tuning"
#define WARP 32
#define SCRATCH_ALIGNMENT 256
/* The depthwise kernel unrolls its whole window. */
#define MOST_DEPTHWISE_TAPS 81
/* Narrower layers would be mostly zeros as a product. */
#define LEAST_PRODUCT_INPUTS 3
#define LEAST_SLICE_TERMS 64

#define DEPTHWISE(pixels, ...)                                                                     \
    { DNN_CL_DEPTHWISE, pixels, 1, 128, 1, 1, __VA_ARGS__ }
#define SEPARABLE(...)                                                                             \
    { DNN_CL_SEPARABLE, __VA_ARGS__ }
#define DIRECT(...)                                                                                \
    { DNN_CL_DIRECT, __VA_ARGS__ }
#define PRODUCT(kind, pixels, quads, down, across, depth, stages, waves, ...)                      \
    { kind, pixels, quads, down, across, 1, depth, stages, waves, __VA_ARGS__ }
#define SLICED(kind, pixels, quads, down, across, depth, stages, ...)                              \
    PRODUCT(kind, pixels, quads, down, across, depth, stages, 0, __VA_ARGS__),                     \
        PRODUCT(kind, pixels, quads, down, across, depth, stages, 1, __VA_ARGS__),                 \
        PRODUCT(kind, pixels, quads, down, across, depth, stages, 2, __VA_ARGS__),                 \
        PRODUCT(kind, pixels, quads, down, across, depth, stages, 4, __VA_ARGS__)
#define TILED(...) SLICED(DNN_CL_TILED, __VA_ARGS__)
#define TENSOR_CORES(...) SLICED(DNN_CL_TENSOR_CORES, __VA_ARGS__)
#define USUAL(budget) .registers = (budget), .is_default = true
#define TUNED(budget) .registers = (budget)

// clang-format off
const DnnClVariant dnn_cl_variants[] = {
    DEPTHWISE(1, USUAL(168)),
    DEPTHWISE(2, TUNED(168)),
    DEPTHWISE(4, USUAL(168)),
    /* pixels, quads, down, across, split */
    DIRECT(4, 2, 16, 8, 1,  USUAL(168)),
    DIRECT(4, 1, 16, 8, 1,  TUNED(168)),
    DIRECT(2, 1, 32, 4, 1,  TUNED(128)),
    DIRECT(2, 1, 16, 8, 1,  USUAL(128)),
    DIRECT(4, 1, 8,  8, 4,  TUNED(128)),
    DIRECT(4, 2, 4,  8, 8,  TUNED(128)),
    DIRECT(4, 1, 4,  8, 8,  USUAL(128)),
    DIRECT(4, 1, 2,  8, 16, USUAL(128)),
    DIRECT(4, 1, 2,  4, 32, TUNED(128)),
    DIRECT(1, 1, 1,  4, 64, TUNED(128)),
    DIRECT(4, 2, 1,  16, 1, TUNED(0), .exchanges = true),
    DIRECT(8, 1, 1,  16, 1, TUNED(0), .exchanges = true),
    SEPARABLE(2, 1, 32, 8,  1,  USUAL(128)),
    SEPARABLE(2, 1, 8,  16, 2,  USUAL(128)),
    SEPARABLE(4, 1, 2,  32, 4,  TUNED(255)),
    SEPARABLE(4, 1, 1,  32, 8,  TUNED(255)),
    SEPARABLE(4, 1, 1,  16, 16, USUAL(255)),
    SEPARABLE(2, 1, 1,  16, 16, TUNED(255)),
    /* pixels, quads, down, across, depth, stages */
    TILED(8, 2, 16, 16, 16, 2, USUAL(255)),
    TILED(8, 2, 16, 8,  16, 2, TUNED(168)),
    TILED(8, 1, 8,  16, 16, 2, USUAL(128)),
    TENSOR_CORES(64, 16, 2, 2, 32, 3, USUAL(255)),
    TENSOR_CORES(64, 8,  2, 2, 64, 2, TUNED(168)),
    TENSOR_CORES(32, 8,  2, 2, 64, 3, USUAL(128)),
    TENSOR_CORES(32, 4,  2, 2, 64, 4, TUNED(128)),
    TENSOR_CORES(16, 4,  2, 2, 64, 6, USUAL(128)),
    TENSOR_CORES(16, 8,  4, 1, 32, 3, TUNED(128)),
    {0},
};
// clang-format on

void dnn_cl_variant_name(const DnnClVariant *v, char *name, size_t size) {
    static const char *const kinds[] = {"depthwise", "direct", "separable", "tiled",
                                        "tensor-cores"};
    if (v->kind == DNN_CL_DEPTHWISE)
        g_snprintf(name, size, "%s-%d", kinds[v->kind], v->pixels);
    else
        g_snprintf(name, size, "%s-%dx%d-by-%dx%dx%d", v->exchanges ? "sub-groups" : kinds[v->kind],
                   v->pixels, v->quads * 4, v->down, v->across,
                   v->kind < DNN_CL_TILED ? v->split : v->depth);
}

static DnnClGeometry geometry_of(const DnnNode *node) {
    const int *in = node->inputs[DNN_CONV_INPUT]->shape.dims;
    const int *out = node->output->shape.dims;
    const DnnConv *conv = &node->params.conv;
    DnnClGeometry g = {.pixels = out[0] * out[1] * out[2],
                       .in_height = in[1],
                       .in_width = in[2],
                       .out_height = out[1],
                       .out_width = out[2],
                       .group_inputs = in[3] / conv->groups,
                       .group_outputs = out[3] / conv->groups,
                       .slices = 1};
    for (int axis = 0; axis < 2; axis++) {
        g.size[axis] = conv->window.size[axis];
        g.stride[axis] = conv->window.stride[axis];
        g.dilation[axis] = conv->window.dilation[axis];
        g.pad[axis] = conv->window.pad_before[axis];
    }
    return g;
}

bool dnn_cl_layer_is_pointwise(const DnnClLayer *layer) {
    const DnnClGeometry *g = &layer->geometry;
    return g->size[0] * g->size[1] == 1 && g->stride[0] == 1 && g->stride[1] == 1 && !g->pad[0] &&
           !g->pad[1] && g->in_height == g->out_height && g->in_width == g->out_width;
}

/* The plan aligns views as well as it aligns channels, so the count alone decides. */
int dnn_cl_layer_chunk(const DnnClLayer *layer) {
    int inputs = layer->geometry.group_inputs;
    if (layer->variant.kind == DNN_CL_TENSOR_CORES)
        return 8;
    if (layer->variant.kind == DNN_CL_TILED || inputs % 4 == 0)
        return 4;
    return inputs < 4 ? inputs : 1;
}

int dnn_cl_layer_group(const DnnClLayer *layer) {
    const DnnClVariant *v = &layer->variant;
    return v->down * v->across * (v->kind == DNN_CL_TENSOR_CORES ? WARP : v->split);
}

static size_t tile_rows(const DnnClVariant *v) {
    return (size_t)v->down * v->pixels;
}

static size_t tile_columns(const DnnClVariant *v) {
    return (size_t)v->across * v->quads * 4;
}

void dnn_cl_layer_grid(const DnnClLayer *layer, size_t groups[2]) {
    const DnnClVariant *v = &layer->variant;
    const DnnClGeometry *g = &layer->geometry;
    if (v->kind == DNN_CL_DEPTHWISE) {
        size_t runs = g->pixels / g->out_width * dnn_divide_up(g->out_width, v->pixels);
        groups[0] = dnn_divide_up(runs * (g->columns / 4), v->down);
        groups[1] = 1;
    } else {
        groups[0] = dnn_divide_up(g->pixels, tile_rows(v));
        groups[1] = g->columns / tile_columns(v) * layer->groups * g->slices;
    }
}

size_t dnn_cl_layer_local_memory(const DnnClLayer *layer) {
    const DnnClVariant *v = &layer->variant;
    size_t sides = tile_rows(v) + tile_columns(v);
    if (v->kind == DNN_CL_TENSOR_CORES)
        return sides * v->depth * v->stages * sizeof(cl_half);
    if (v->kind == DNN_CL_SEPARABLE)
        return DNN_CL_SEPARABLE_CAPACITY * sizeof(cl_float4);
    if (v->kind == DNN_CL_TILED)
        return sides * v->depth * v->stages * sizeof(float);
    return v->split > 1 ? tile_rows(v) * tile_columns(v) * v->split * sizeof(float) : 0;
}

static bool is_depthwise(const DnnClGeometry *g) {
    return g->group_inputs == 1 && g->group_outputs == 1 &&
           g->size[0] * g->size[1] <= MOST_DEPTHWISE_TAPS;
}

/* Any group of unsplit work-items can shrink, so some variant always fits the device. */
static void shrink_group(DnnClLayer *layer, int max_group) {
    DnnClVariant *v = &layer->variant;
    while (v->split == 1 && dnn_cl_layer_group(layer) > max_group)
        *(v->down > 1 ? &v->down : &v->across) /= 2;
}

static void slice(DnnClLayer *layer, const DnnClBackend *backend) {
    DnnClGeometry *g = &layer->geometry;
    size_t terms = (size_t)g->size[0] * g->size[1] * g->group_inputs;
    size_t steps = dnn_divide_up(terms, layer->variant.depth);
    size_t tiles[2];
    dnn_cl_layer_grid(layer, tiles);
    size_t wanted = (size_t)layer->variant.waves * backend->context->device.compute_units;
    size_t slices = wanted / (tiles[0] * tiles[1] * backend->base.info.options.usual_batch);
    slices = MAX(1, MIN(slices, terms / LEAST_SLICE_TERMS));
    g->slice_steps = (int)dnn_divide_up(steps, slices);
    g->slices = (int)dnn_divide_up(steps, g->slice_steps);
    if (g->slices > 1)
        layer->partial_bytes = sizeof(float) * g->slices * g->pixels * g->columns;
}

static bool lay_out_product(DnnClLayer *layer, const DnnClNetwork *network) {
    DnnClGeometry *g = &layer->geometry;
    const DnnTensor *input = layer->node->inputs[DNN_CONV_INPUT];
    size_t element_size = network->element_sizes[input->index];
    if (layer->groups > 1 || g->group_inputs < LEAST_PRODUCT_INPUTS ||
        (layer->variant.kind == DNN_CL_TENSOR_CORES &&
         (!network->backend->has_tensor_cores || element_size != sizeof(cl_half))))
        return false;
    g->group_inputs = (int)dnn_round_up(g->group_inputs, dnn_cl_layer_chunk(layer));
    if (g->group_inputs != layer->source_inputs)
        layer->widened_bytes = dnn_round_up(element_size * input->shape.dims[0] * g->in_height *
                                                g->in_width * g->group_inputs,
                                            SCRATCH_ALIGNMENT);
    slice(layer, network->backend);
    bool needs_scratch = layer->widened_bytes || layer->partial_bytes;
    return (layer->variant.waves > 0) == (g->slices > 1) &&
           !(needs_scratch && network->backend->base.info.options.low_memory);
}

/* The depthwise layer that comes just before the node and serves it alone, or NULL. */
static const DnnClLayer *filter_of(const DnnClNetwork *network, const DnnNode *node) {
    const DnnTensor *input = node->inputs[DNN_CONV_INPUT];
    const DnnNode *before = input->producer;
    if (!before || before->op != DNN_OP_CONV || before->index != node->index - 1 ||
        network->readers[input->index] != 1 || before->inputs[DNN_CONV_RESIDUAL])
        return NULL;
    const DnnClLayer *layer = &network->layers[before->index];
    return layer->variant.kind == DNN_CL_DEPTHWISE ? layer : NULL;
}

static bool lay_out_separable(DnnClLayer *layer, const DnnClNetwork *network) {
    size_t inputs = layer->geometry.group_inputs;
    const DnnClVariant *forced = network->backend->forced;
    if (forced && forced->kind != DNN_CL_SEPARABLE)
        return false; /* it would hide a layer from the variant that is being tried */
    layer->filter = filter_of(network, layer->node);
    return layer->filter && layer->groups == 1 && dnn_cl_layer_is_pointwise(layer) &&
           inputs % 4 == 0 && tile_rows(&layer->variant) * inputs / 4 <= DNN_CL_SEPARABLE_CAPACITY;
}

bool dnn_cl_layer_init(DnnClLayer *layer, const DnnClNetwork *network, const DnnNode *node,
                       const DnnClVariant *variant) {
    *layer = (DnnClLayer){.node = node,
                          .variant = *variant,
                          .geometry = geometry_of(node),
                          .groups = node->params.conv.groups};
    DnnClGeometry *g = &layer->geometry;
    layer->source_inputs = g->group_inputs;
    if (is_depthwise(g) != (variant->kind == DNN_CL_DEPTHWISE))
        return false;
    if (variant->kind == DNN_CL_DEPTHWISE) {
        g->group_outputs = layer->groups;
        layer->groups = 1;
    }
    if (variant->kind == DNN_CL_SEPARABLE && !lay_out_separable(layer, network))
        return false;
    if (variant->exchanges && (!network->backend->has_sub_groups || g->group_inputs % 4 != 0))
        return false;
    bool is_product = variant->kind >= DNN_CL_TILED;
    if (!is_product)
        shrink_group(layer, network->max_group);
    g->columns = (int)dnn_round_up(g->group_outputs, tile_columns(&layer->variant));
    return dnn_cl_layer_group(layer) <= network->max_group &&
           dnn_cl_layer_local_memory(layer) <= network->backend->context->device.local_memory &&
           (!is_product || lay_out_product(layer, network));
}

static char *tuning_key(const DnnClNetwork *network, const DnnNode *node) {
    const DnnBackendOptions *options = &network->backend->base.info.options;
    const DnnClLayer *filter = filter_of(network, node);
    DnnClGeometry geometries[2] = {geometry_of(node),
                                   filter ? filter->geometry : (DnnClGeometry){0}};
    g_autofree char *sizes = g_base64_encode((const guchar *)geometries, sizeof geometries);
    return g_strdup_printf("%s\n%s\n%s %d %d %d %d", DNN_VERSION,
                           network->backend->context->identity, sizes, node->params.conv.groups,
                           options->precision, options->low_memory, options->usual_batch);
}

/* The cache holds the variant's numbers, so it outlives changes to the order of the table. */
#define VARIANT_BYTES offsetof(DnnClVariant, is_default)

void dnn_cl_layer_remember(const DnnClNetwork *network, const DnnNode *node,
                           const DnnClVariant *variant) {
    g_autofree char *key = tuning_key(network, node);
    dnn_cache_store(CACHE_KIND, key, variant, VARIANT_BYTES);
}

static const DnnClVariant *recall(const DnnClNetwork *network, const DnnNode *node) {
    g_autofree char *key = tuning_key(network, node);
    g_autoptr(GBytes) stored = dnn_cache_load(CACHE_KIND, key);
    if (!stored || g_bytes_get_size(stored) != VARIANT_BYTES)
        return NULL;
    for (const DnnClVariant *variant = dnn_cl_variants; variant->pixels; variant++)
        if (memcmp(variant, g_bytes_get_data(stored, NULL), VARIANT_BYTES) == 0)
            return variant;
    return NULL;
}

/* Where local memory is only a part of the global one, as on Mali, staging tiles in it is a loss.
 */
static bool is_usual(const DnnClVariant *variant, const DnnClDevice *device) {
    return variant->is_default && (device->has_local_memory || variant->kind <= DNN_CL_DIRECT);
}

DnnClLayer dnn_cl_layer_choose(const DnnClNetwork *network, const DnnNode *node) {
    DnnClLayer best;
    const DnnClVariant *wanted = network->backend->forced;
    if (wanted && dnn_cl_layer_init(&best, network, node, wanted))
        return best;
    if ((wanted = recall(network, node)) && dnn_cl_layer_init(&best, network, node, wanted))
        return best;

    double least = INFINITY;
    for (const DnnClVariant *variant = dnn_cl_variants; variant->pixels; variant++) {
        DnnClLayer layer;
        if (!is_usual(variant, &network->backend->context->device) ||
            !dnn_cl_layer_init(&layer, network, node, variant))
            continue;
        double time = dnn_cl_layer_estimate(&layer, network->backend);
        if (time < least) {
            least = time;
            best = layer;
        }
    }
    return best;
}
