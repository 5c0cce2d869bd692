#include "tests/faults/networks.h"

#include <math.h>

#include "tests/import/files.h"
#include "tests/support/tiny.h"

/* Field numbers and types of onnx.proto. */
enum {
    NODE_ATTRIBUTE = 5,
    ATTRIBUTE_NAME = 1,
    ATTRIBUTE_INT = 3,
    ATTRIBUTE_TYPE = 20,
    TYPE_INT = 2
};
enum { GRAPH_INITIALIZER = 5, TENSOR_INT64S = 7, DATA_INT64 = 7 };

#define RAW "{'type': 'raw'}"
#define BYTES "'mean': [0, 0, 0], 'std': [1, 1, 1]"

/* A chain of nodes, each on the result of the last. */
typedef struct {
    GString *graph;
    char last[16];
    int length, channels;
} Chain;

static Chain chain_start(void) {
    return (Chain){onnx_add_input(NULL, "x", SHAPE(-1, 3, -1, -1)), "x", 0, 3};
}

static void add(Chain *chain, const char *kind, const char *operands, int groups) {
    g_autofree char *inputs = g_strjoin(" ", chain->last, operands, NULL);
    g_snprintf(chain->last, sizeof chain->last, "t%d", ++chain->length);
    GString *node = onnx_node(kind, inputs, chain->last);
    if (groups > 1)
        put_message(
            node, NODE_ATTRIBUTE,
            put_number(put_number(put_text(NULL, ATTRIBUTE_NAME, "group"), ATTRIBUTE_INT, groups),
                       ATTRIBUTE_TYPE, TYPE_INT));
    onnx_add_node(chain->graph, node);
}

static void add_conv(Chain *chain, int channels, int side, int groups, const float *weights) {
    g_autofree char *name = g_strdup_printf("w%d", chain->length);
    onnx_add_floats(chain->graph, name, SHAPE(channels, chain->channels / groups, side, side),
                    weights);
    add(chain, "Conv", name, groups);
    chain->channels = channels;
}

/* The weights keep the values at about their size. */
static void add_seeded_layer(Chain *chain, int channels, int side, int groups) {
    int fan_in = chain->channels / groups * side * side;
    g_autoptr(GRand) random = g_rand_new_with_seed(chain->length);
    g_autofree float *weights = g_new(float, (gsize)channels *fan_in);
    for (int i = 0; i < channels * fan_in; i++)
        weights[i] = (float)(g_rand_double_range(random, -1, 1) * sqrt(6.0 / fan_in));
    add_conv(chain, channels, side, groups, weights);
    add(chain, "LeakyRelu", NULL, 1);
}

static void save(Chain *chain, const char *name, int side, const char *input, const char *decoder) {
    g_autoptr(GString) model = onnx_model(chain->graph, chain->last);
    g_autofree char *file = g_strconcat(name, ".onnx", NULL);
    tiny_write(file, model->str, (gssize)model->len);
    g_autofree char *base = g_path_get_basename(file);
    g_autofree char *manifest = g_strconcat(name, ".json", NULL);
    g_autofree char *text = g_strdup_printf(
        "{'version': 1, 'model': '%s', 'input': {'size': [%d, %d], %s}, 'decoder': %s}", base, side,
        side, input, decoder);
    tiny_write(manifest, g_strdelimit(text, "'", '"'), -1);
}

void networks_write_layers(const char *name) {
    Chain chain = chain_start();
    add_seeded_layer(&chain, 17, 3, 1);
    add_seeded_layer(&chain, 17, 3, 17);
    add_seeded_layer(&chain, 64, 1, 1);
    add_seeded_layer(&chain, 64, 3, 1);
    add_seeded_layer(&chain, 5, 1, 1);
    save(&chain, name, 32, "'mean': [127.5, 127.5, 127.5], 'std': [63.75, 63.75, 63.75]", RAW);
}

void networks_write_deep(const char *name) {
    Chain chain = chain_start();
    for (int i = 0; i <= 27; i++)
        add_seeded_layer(&chain, 384, 3, 1);
    save(&chain, name, 68, BYTES, RAW);
}

void networks_write_average(const char *name, float offset) {
    Chain chain = chain_start();
    add_conv(&chain, 4, 1, 1, (float[12]){1});
    add(&chain, "GlobalAveragePool", NULL, 1);
    add_conv(&chain, 1, 1, 1, (float[4]){1});
    onnx_add_floats(chain.graph, "offset", SHAPE(1), &offset);
    add(&chain, "Add", "offset", 1);
    save(&chain, name, 64, BYTES, RAW);
}

/* A convolution is what tells the importer that the input is a picture. */
static Chain chain_on_picture(void) {
    Chain chain = chain_start();
    add_conv(&chain, 3, 1, 1, (float[]){1, 0, 0, 0, 1, 0, 0, 0, 1});
    return chain;
}

void networks_write_squares(const char *name, int side) {
    Chain chain = chain_on_picture();
    add(&chain, "Mul", "x", 1);
    add(&chain, "GlobalMaxPool", NULL, 1);
    save(&chain, name, side, "'mean': [0, 0, 0], 'std': [255, 255, 255]", RAW);
}

void networks_write_wild(const char *name, const int *dims, const char *decoder) {
    Chain chain = chain_on_picture();
    onnx_add_node(chain.graph, onnx_node("Exp", "x", "growth"));
    add(&chain, "Sqrt", NULL, 1);
    add(&chain, "Mul", "growth", 1);
    int rank = 0;
    while (dims[rank] >= 0)
        rank++;
    GString *shape = onnx_tensor("shape", DATA_INT64, SHAPE(rank));
    for (int i = 0; i < rank; i++)
        put_number(shape, TENSOR_INT64S, dims[i]);
    put_message(chain.graph, GRAPH_INITIALIZER, shape);
    add(&chain, "Reshape", "shape", 1);
    save(&chain, name, 4, "'mean': [64, 64, 64], 'std': [1, 1, 1]", decoder);
}

void networks_write_overflow(const char *name) {
    Chain chain = chain_start();
    add_conv(&chain, 4, 1, 1, (float[12]){1000});
    add(&chain, "GlobalAveragePool", NULL, 1);
    add_conv(&chain, 1, 1, 1, (float[4]){0.001F});
    save(&chain, name, 16, BYTES, RAW);
}

void networks_write_ties(const char *name) {
    Chain chain = chain_start();
    add_seeded_layer(&chain, 8, 3, 1);
    add_seeded_layer(&chain, 8, 1, 1);
    add(&chain, "Floor", NULL, 1);
    add(&chain, "ArgMax", NULL, 1);
    save(&chain, name, 32, BYTES, RAW);
}
