/* Writes small model files byte by byte, sharing no schema with the importers. */
#pragma once

#include "src/import/import.h"
#include "tests/graph/samples.h"

/* Saves a file in the test's own folder and frees `content`. The path lasts until the next call.
 * The program must pass G_TEST_OPTION_ISOLATE_DIRS. */
const char *file_save(const char *name, GString *content);

/* Protocol buffers. A function appends a field to `message`, or to a new one if that is NULL, and
 * returns it. It frees a GString that it is given as a value. */
GString *put_number(GString *message, int field, gint64 value);
GString *put_bytes(GString *message, int field, const void *data, size_t size);
GString *put_text(GString *message, int field, const char *text);
GString *put_message(GString *message, int field, GString *value);

/* ONNX, on the message of a graph. A size of -1 is open; names are separated by spaces. */
GString *onnx_add_input(GString *graph, const char *name, const DnnShape *shape);
GString *onnx_tensor(const char *name, int type, const DnnShape *shape);
GString *onnx_add_floats(GString *graph, const char *name, const DnnShape *shape,
                         const float *values);
GString *onnx_node(const char *kind, const char *inputs, const char *output);
GString *onnx_add_node(GString *graph, GString *node);
GString *onnx_model(GString *graph, const char *output);
/* y = relu(2 * red - blue + 1), on 1 x 3 x height x width with those two open. */
GString *onnx_sample_model(void);

/* TFLite: one operator after another, each on the result of the last and on one constant. */
typedef struct {
    int type; /* as the schema numbers them */
    DnnShape shape;
    const void *data;
    size_t size;
    float scale; /* 0: not quantised */
    int zero_point;
    const guint8 *segments, *indices; /* for a matrix with sparse rows */
} TfliteTensor;

/* The first of `tensors` is the input, the second the constant, the third every result. The options
 * are the same first four fields for all operators. */
GString *tflite_model(const TfliteTensor tensors[3], const int *codes, int n_codes,
                      const int options[4]);

#define TFLITE_OPTIONS 8

/* One operator, whose operands after the first are all the constant. */
GString *tflite_operator(const TfliteTensor tensors[3], int code, int n_operands,
                         const int options[TFLITE_OPTIONS]);

/* Additions that all share one list of operands, so that the file stays small. */
GString *tflite_repeats(int n_operators, int n_operands);

/* An SSD for a picture of 2 x 1 with metadata: each pixel's green and blue, over 255, are the
 * scores of a cat and a dog at one of two boxes that overlap. `is_regular` suppresses in each
 * class. */
GString *tflite_detector(bool is_regular);
/* The same without the archive, in which its metadata looks for "labels.txt". */
GString *tflite_bare_detector(bool is_regular);

/* Appends a zip archive of the one member, and frees `content`. */
GString *put_zip(GString *file, const char *member, GString *content);

/* Imports a model and checks its first output for an input in the layout of its tensor. */
void assert_computes(const char *path, const DnnImportOptions *options, const float *input,
                     const DnnShape *shape, const float *expected);
/* The import fails with a message that starts with the path and has `words` in it. */
void assert_refused(const char *path, const DnnImportOptions *options, DnnErrorCode code,
                    const char *words);
/* With any one byte changed the file is refused, or loads and runs. Frees `content`. */
void assert_survives_changes(const char *name, GString *content, const DnnImportOptions *options);
/* The same, and every cut of it is refused. */
void assert_survives_damage(const char *name, GString *content, const DnnImportOptions *options);
