/* The number types that model files store, all little-endian, read as floats. */
#pragma once

#include "src/graph/build.h"

typedef enum {
    DNN_NUMBER_UNKNOWN,
    DNN_NUMBER_FLOAT16,
    DNN_NUMBER_BFLOAT16,
    DNN_NUMBER_FLOAT32,
    DNN_NUMBER_FLOAT64,
    DNN_NUMBER_BOOL,
    DNN_NUMBER_INT8,
    DNN_NUMBER_UINT8,
    DNN_NUMBER_INT16,
    DNN_NUMBER_UINT16,
    DNN_NUMBER_INT32,
    DNN_NUMBER_UINT32,
    DNN_NUMBER_INT64,
    DNN_NUMBER_UINT64,
} DnnNumber;

size_t dnn_number_size(DnnNumber type);

static inline bool dnn_number_is_whole(DnnNumber type) {
    return type >= DNN_NUMBER_BOOL;
}

/* The least and the greatest value of a whole type. */
void dnn_number_range(DnnNumber type, float *low, float *high);

/* The nearest type that a port can have. */
DnnType dnn_number_port_type(DnnNumber type);

/* `bytes` need no alignment. */
guint64 dnn_read_unsigned(const guint8 *bytes, size_t size);
gint64 dnn_read_signed(const guint8 *bytes, size_t size);
float dnn_number_read(DnnNumber type, const guint8 *bytes);

/* Fails unless `size` bytes are just what the shape takes. */
DnnTensor *dnn_build_stored(DnnBuilder *b, const DnnShape *shape, DnnNumber type,
                            const guint8 *bytes, size_t size);

/* What converting `x` from one type to another does to its values. */
DnnTensor *dnn_build_cast(DnnBuilder *b, DnnTensor *x, DnnNumber from, DnnNumber to);
