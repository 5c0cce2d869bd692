/* Builds the embedded .cl files, each once per context, and from a cached binary where one is. */
#pragma once

#include "kernels/opencl/sources.h"
#include "src/backend/opencl/driver/context.h"

/* Warnings are off because PoCL prints them on the application's terminal. */
#define DNN_CL_COMMON_OPTIONS "-cl-mad-enable -w"
#define DNN_CL_USUAL_LANGUAGE " -cl-std=CL1.2"
/* Among a program's `defines`: Intel's compiler declares Khronos's dot products only there. */
#define DNN_CL_NEWER_LANGUAGE " -cl-std=CL3.0"
/* Among a program's `defines`: it uses driver/hopper.cl, and may have more than 48 KiB of local
 * memory. */
#define DNN_CL_FOR_HOPPER " -DFOR_HOPPER"

/* `defines` are -D options. The context keeps the program. Any thread. */
cl_program dnn_cl_program_get(DnnClContext *context, const char *file, const char *defines,
                              GError **error);

typedef struct {
    const char *file, *defines;
    const char *text; /* optional: a source in place of the file's */
} DnnClProgramName;

cl_program dnn_cl_program_get_named(DnnClContext *context, DnnClProgramName name, GError **error);

/* The file must exist. */
const DnnClSource *dnn_cl_source_of(const char *file);
void dnn_cl_append_source(GString *text, const char *file);

/* Builds those that the context lacks on several threads, if its driver gains from that, and else
 * does nothing. A failure is left for dnn_cl_program_get() to report. Any thread. */
void dnn_cl_programs_build_ahead(DnnClContext *context, const DnnClProgramName *names, int count);

/* Kernel objects are not safe to share between threads: each user makes its own. */
cl_kernel dnn_cl_kernel_new(cl_program program, const char *name, GError **error);
