#include "src/import/numbers.h"

#include <math.h>
#include <string.h>

#include "src/base/half.h"

static const struct {
    guint8 size;
    bool is_signed;
    DnnType port;
} types[] = {
    [DNN_NUMBER_UNKNOWN] = {1, false, DNN_TYPE_FLOAT32},
    [DNN_NUMBER_FLOAT16] = {2, true, DNN_TYPE_FLOAT32},
    [DNN_NUMBER_BFLOAT16] = {2, true, DNN_TYPE_FLOAT32},
    [DNN_NUMBER_FLOAT32] = {4, true, DNN_TYPE_FLOAT32},
    [DNN_NUMBER_FLOAT64] = {8, true, DNN_TYPE_FLOAT32},
    [DNN_NUMBER_BOOL] = {1, false, DNN_TYPE_UINT8},
    [DNN_NUMBER_INT8] = {1, true, DNN_TYPE_INT8},
    [DNN_NUMBER_UINT8] = {1, false, DNN_TYPE_UINT8},
    [DNN_NUMBER_INT16] = {2, true, DNN_TYPE_INT32},
    [DNN_NUMBER_UINT16] = {2, false, DNN_TYPE_INT32},
    [DNN_NUMBER_INT32] = {4, true, DNN_TYPE_INT32},
    [DNN_NUMBER_UINT32] = {4, false, DNN_TYPE_INT64},
    [DNN_NUMBER_INT64] = {8, true, DNN_TYPE_INT64},
    [DNN_NUMBER_UINT64] = {8, false, DNN_TYPE_INT64},
};

size_t dnn_number_size(DnnNumber type) {
    return types[type].size;
}

void dnn_number_range(DnnNumber type, float *low, float *high) {
    float count = ldexpf(1, 8 * types[type].size);
    *low = types[type].is_signed ? -count / 2 : 0;
    *high = *low + count - 1;
}

DnnType dnn_number_port_type(DnnNumber type) {
    return types[type].port;
}

guint64 dnn_read_unsigned(const guint8 *bytes, size_t size) {
    guint64 value = 0;
    for (size_t i = 0; i < size; i++)
        value |= (guint64)bytes[i] << 8 * i;
    return value;
}

gint64 dnn_read_signed(const guint8 *bytes, size_t size) {
    guint64 sign = G_GUINT64_CONSTANT(1) << (8 * size - 1);
    return (gint64)((dnn_read_unsigned(bytes, size) ^ sign) - sign);
}

float dnn_number_read(DnnNumber type, const guint8 *bytes) {
    union {
        guint64 bits;
        double value;
    } wide = {dnn_read_unsigned(bytes, types[type].size)};
    union {
        guint32 bits;
        float value;
    } narrow = {(guint32)wide.bits << (type == DNN_NUMBER_BFLOAT16 ? 16 : 0)};

    if (type == DNN_NUMBER_FLOAT32 || type == DNN_NUMBER_BFLOAT16)
        return narrow.value;
    if (type == DNN_NUMBER_FLOAT16)
        return dnn_half_to_float((guint16)narrow.bits);
    if (type == DNN_NUMBER_FLOAT64)
        return (float)wide.value;
    return types[type].is_signed ? (float)dnn_read_signed(bytes, types[type].size)
                                 : (float)wide.bits;
}

DnnTensor *dnn_build_stored(DnnBuilder *b, const DnnShape *shape, DnnNumber type,
                            const guint8 *bytes, size_t size) {
    size_t step = types[type].size;
    if (dnn_shape_check(shape, NULL) && dnn_shape_count(shape) * step != size)
        return dnn_build_fail(b, DNN_ERROR_INVALID, "a constant has %zu bytes; expected %zu", size,
                              dnn_shape_count(shape) * step);
    DnnTensor *tensor = dnn_build_constant(b, shape, NULL);
    if (b->error || size == 0)
        return tensor;
    if (type == DNN_NUMBER_FLOAT32 && G_BYTE_ORDER == G_LITTLE_ENDIAN)
        memcpy(tensor->data, bytes, size);
    else
        for (size_t i = 0; i < size / step; i++)
            tensor->data[i] = dnn_number_read(type, bytes + i * step);
    return tensor;
}

DnnTensor *dnn_build_cast(DnnBuilder *b, DnnTensor *x, DnnNumber from, DnnNumber to) {
    if (from == to || dnn_shape_count(&x->shape) == 0)
        return x;
    if (to == DNN_NUMBER_BOOL)
        return dnn_build_binary(b, DNN_BINARY_MASK, x, dnn_build_scalar(b, 1));
    bool drops_fraction = dnn_number_is_whole(to) && !dnn_number_is_whole(from);
    return drops_fraction ? dnn_build_unary(b, DNN_UNARY_TRUNCATE, x) : x;
}
