/* The engine's error domain. A message names the file, the node or key, what was found and what
 * was expected. */
#pragma once

#include <glib.h>

#define DNN_ERROR (dnn_error_quark())

typedef enum {
    DNN_ERROR_NOT_FOUND,   /* a file or a device is missing */
    DNN_ERROR_INVALID,     /* a damaged model, a wrong manifest or a wrong argument */
    DNN_ERROR_UNSUPPORTED, /* valid, but not something that we can run */
    DNN_ERROR_LIMIT,       /* past a stated limit, or out of memory */
    DNN_ERROR_DEVICE,      /* an OpenCL call or build failed */
} DnnErrorCode;

GQuark dnn_error_quark(void);

/* Sets `error` and yields FALSE, for `return dnn_fail(...)`. */
#define dnn_fail(error, code, ...) (g_set_error(error, DNN_ERROR, code, __VA_ARGS__), FALSE)
