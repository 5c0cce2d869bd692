/* The config.json and preprocessor_config.json that Hugging Face's transformers save. */
#pragma once

#include "src/model/describe/draft.h"

typedef struct DnnHuggingFace DnnHuggingFace;

/* Looks beside an ONNX file and, as the hub keeps exports in a folder "onnx", above that. Returns
 * NULL without an error unless both files are there. */
DnnHuggingFace *dnn_hugging_face_read(const char *model_path, GError **error);
void dnn_hugging_face_free(DnnHuggingFace *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DnnHuggingFace, dnn_hugging_face_free)

/* The width and height for a model that leaves them open. Leaves `size` alone if there are none. */
bool dnn_hugging_face_size(const DnnHuggingFace *self, int size[2]);

gboolean dnn_describe_hugging_face(DnnDraft *draft, const DnnHuggingFace *self, GError **error);
