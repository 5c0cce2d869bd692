#include "src/import/protobuf.h"

#include "src/import/lower.h"

/* One byte of a number unpacks to eight, but two of an empty message to hundreds. */
#define MOST_GROWTH 16
#define ALLOWANCE (G_GUINT64_CONSTANT(256) << 20)

typedef struct {
    guint64 left;
    bool is_spent;
} Budget;

static void *allocate(void *data, size_t size) {
    Budget *budget = data;
    void *memory = size <= budget->left ? g_try_malloc(MAX(size, 1)) : NULL;
    budget->left -= memory ? size : 0;
    budget->is_spent |= !memory;
    return memory;
}

static void release(G_GNUC_UNUSED void *data, void *memory) {
    g_free(memory);
}

void *dnn_protobuf_unpack(DnnBuilder *b, const ProtobufCMessageDescriptor *type, const guint8 *data,
                          size_t size, const char *what) {
    Budget budget = {ALLOWANCE + (guint64)MOST_GROWTH * size, false};
    void *message = protobuf_c_message_unpack(
        type, &(ProtobufCAllocator){allocate, release, &budget}, size, data);
    if (!message && budget.is_spent)
        dnn_build_fail(b, DNN_ERROR_LIMIT, "unpacking its %zu bytes takes too much memory", size);
    else if (!message)
        dnn_build_fail(b, DNN_ERROR_INVALID,
                       "its %zu bytes are not %s, or are cut short or damaged", size, what);
    return message;
}

void dnn_protobuf_free(void *message) {
    protobuf_c_message_free_unpacked(message, &(ProtobufCAllocator){allocate, release, NULL});
}

DnnShape dnn_protobuf_shape(DnnBuilder *b, const int64_t *dims, size_t rank) {
    DnnShape shape = {.rank = dnn_lower_rank(b, rank)};
    for (int i = 0; i < shape.rank; i++)
        shape.dims[i] = dnn_build_size(b, dims[i]);
    if (!b->error)
        dnn_shape_check(&shape, &b->error);
    return b->error ? (DnnShape){0} : shape;
}
