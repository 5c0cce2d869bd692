/* Unpacks a protocol buffer from an untrusted file. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "src/import/importer.h"

/* Returns the message, or NULL with a failure that calls the data `what`. */
void *dnn_protobuf_unpack(DnnBuilder *b, const ProtobufCMessageDescriptor *type, const guint8 *data,
                          size_t size, const char *what);
void dnn_protobuf_free(void *message);

/* Dimensions as a shape; fails past the limits. */
DnnShape dnn_protobuf_shape(DnnBuilder *b, const int64_t *dims, size_t rank);
