#include "src/backend/opencl/merged/source.h"

#include <string.h>

#include "src/backend/opencl/driver/program.h"

#define WIDEST_VALUE 16

bool dnn_cl_step_has_mergeable_kernel(const DnnClStep *step) {
    /* These keep a few groups busy for long, and have local memory of their own. */
    static const char *const others[] = {"ops/nms.cl", "ops/recurrent.cl", "ops/top-k.cl", NULL};
    return !g_strv_contains(others, step->file);
}

/* A tensor is its layout, and a buffer its offset in the pool. */
static size_t size_in_table(const DnnClArgument *argument) {
    return argument->kind == DNN_CL_TENSOR   ? sizeof(cl_uint4)
           : argument->kind == DNN_CL_BUFFER ? sizeof(cl_uint)
                                             : argument->size;
}

/* Moves `end` past the argument, and returns where it starts. */
static size_t place_argument(const DnnClArgument *argument, size_t *end) {
    size_t size = size_in_table(argument);
    size_t start = size ? dnn_cl_round_up(*end, MIN(size & -size, WIDEST_VALUE)) : *end;
    *end = start + size;
    return start;
}

/* Word by word: NVIDIA's compiler would read a whole struct byte by byte. */
static void write_struct(GString *text, const DnnClArgument *argument, size_t at) {
    g_string_append_printf(text, ",\n        (WORDS_OF(%s)){{", argument->type);
    for (size_t word = at; word < at + argument->size; word += sizeof(cl_uint))
        g_string_append_printf(text, "ARGUMENT(uint, %zu), ", word);
    g_string_append(text, "}}.value");
}

static void write_argument(GString *text, const DnnClStep *step, const DnnClArgument *argument,
                           size_t at) {
    if (argument->kind == DNN_CL_TENSOR)
        g_string_append_printf(
            text, ",\n        %s, ARGUMENT(uint4, %zu)",
            dnn_cl_step_tensor(step, argument->tensor)->constant ? "constant_pool" : "arena", at);
    else if (argument->kind == DNN_CL_BUFFER)
        g_string_append_printf(
            text, ",\n        (__global void *)(constant_pool + ARGUMENT(uint, %zu))", at);
    else if (argument->kind == DNN_CL_VALUE && g_ascii_isupper(*argument->type))
        write_struct(text, argument, at);
    else if (argument->kind == DNN_CL_VALUE)
        g_string_append_printf(text, ",\n        ARGUMENT(%s, %zu)", argument->type, at);
    else
        g_string_append(text, ",\n        slots");
}

static void write_call(GString *text, const DnnClStep *step) {
    g_string_append_printf(
        text, "INLINE void RENAME(run_part)(PART_ARGUMENTS) {\n    %s(given_task", step->kernel);
    size_t end = 0;
    for (guint i = 0; i < step->arguments->len; i++) {
        const DnnClArgument *argument = dnn_cl_step_argument(step, i);
        write_argument(text, step, argument, place_argument(argument, &end));
    }
    g_string_append(text, ");\n}\n");
}

static void write_kernel(GString *text, const DnnClStep *step) {
    g_autofree char *kernel = g_strdup_printf("KERNEL %s(", step->kernel);
    g_autofree char *function = g_strdup_printf("INLINE void %s(Task given_task, ", step->kernel);
    dnn_cl_append_source(text, step->file);
    g_string_replace(text, kernel, function, 1);
    /* Inside the function, so that its arguments are read from the table during the wait. */
    if (!step->waits_itself)
        g_string_insert(text, strchr(strstr(text->str, function), '{') + 1 - text->str,
                        " WAIT_FOR_INPUTS();");
}

static void write_undefs(GString *text, char *const *names) {
    for (; *names; names++)
        g_string_append_printf(text, "#undef %.*s\n", (int)strcspn(*names, "="), *names);
}

char *dnn_cl_part_text(const DnnClStep *step) {
    const DnnClSource *source = dnn_cl_source_of(step->file);
    g_autofree char *options = dnn_cl_step_defines(step);
    g_auto(GStrv) defines = g_strsplit(options + strlen(" -D"), " -D", -1);
    g_auto(GStrv) names = g_strsplit(source->names, " ", -1);
    g_auto(GStrv) macros = g_strsplit(source->macros, " ", -1);
    GString *text = g_string_new(NULL);
    for (char **define = defines; *define; define++) {
        int length = (int)strcspn(*define, "=");
        g_string_append_printf(text, "#define %.*s %s\n", length, *define, *define + length + 1);
    }
    for (char **name = names; *name; name++)
        g_string_append_printf(text, "#define %s RENAME(%s)\n", *name, *name);
    write_kernel(text, step);
    write_call(text, step);
    write_undefs(text, defines);
    write_undefs(text, names);
    write_undefs(text, macros);
    return g_string_free(text, FALSE);
}

char *dnn_cl_merged_text(const GPtrArray *parts) {
    GString *text = g_string_new(NULL);
    dnn_cl_append_source(text, "merged/task.cl");
    for (guint i = 0; i < parts->len; i++)
        g_string_append_printf(text, "#define PART %u\n%s#undef PART\n", i,
                               (const char *)parts->pdata[i]);
    g_string_append(text,
                    "INLINE void run_part(uint part, PART_ARGUMENTS) {\n    switch (part) {\n");
    for (guint i = 0; i < parts->len; i++)
        g_string_append_printf(text,
                               "    case %u: run_part_%u(given_task, arena, constant_pool, "
                               "arguments, slots); break;\n",
                               i, i);
    g_string_append(text, "    }\n}\n");
    dnn_cl_append_source(text, "merged/launch.cl");
    return g_string_free(text, FALSE);
}

static cl_uint offset_in(GHashTable *pool, cl_mem buffer) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(pool, buffer));
}

guint dnn_cl_append_arguments(GByteArray *table, const DnnClStep *step, const DnnClRequest *request,
                              GHashTable *pool) {
    guint start = (guint)dnn_cl_round_up(table->len, WIDEST_VALUE);
    size_t end = start;
    for (guint i = 0; i < step->arguments->len; i++) {
        const DnnClArgument *argument = dnn_cl_step_argument(step, i);
        cl_uint4 words = {{offset_in(pool, argument->buffer)}};
        if (argument->kind == DNN_CL_TENSOR) {
            const DnnClTensor *tensor = dnn_cl_step_tensor(step, argument->tensor);
            words = dnn_cl_tensor_layout(tensor, request, 0);
            words.s[0] += offset_in(pool, tensor->constant);
        }
        size_t at = place_argument(argument, &end);
        g_byte_array_set_size(table, end);
        memcpy(table->data + at,
               argument->kind == DNN_CL_VALUE ? (const void *)argument->bytes : &words, end - at);
    }
    return start;
}
