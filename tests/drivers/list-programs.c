/* Prints the programs that a GPU would be given by default, without having that GPU:
 *
 *   list-programs DEVICE [MODEL...]
 *
 * Each line has the variant, the file and the compiler's options, with tabs between. Beside the
 * models' own programs come those of the self-test's network in each variant that may be chosen
 * untuned. Any OpenCL device serves to hold the weights. */
#include <stdio.h>

#include "apps/dnntool/test-network.h"
#include "src/backend/opencl/driver/program.h"
#include "src/backend/opencl/driver/step.h"
#include "src/backend/opencl/gemm/layer.h"
#include "src/backend/opencl/gemm/selection.h"
#include "src/backend/opencl/network.h"
#include "src/backend/opencl/opencl.h"
#include "src/import/import.h"

#define LARGEST_GROUP 256

static const struct {
    const char *name;
    DnnClGpuMaker maker;
    cl_uint compute_units, megahertz;
    int lanes;
    bool unified_memory;
} gpus[] = {
    {"hd-505", DNN_CL_INTEL, 18, 750, 16, true},   {"uhd-620", DNN_CL_INTEL, 24, 1100, 16, true},
    {"iris-xe", DNN_CL_INTEL, 96, 1300, 16, true}, {"arc-a380", DNN_CL_INTEL, 128, 2000, 16, false},
    {"rx-580", DNN_CL_AMD, 36, 1340, 64, false},   {"vega-8", DNN_CL_AMD, 8, 1100, 64, true},
    {"rx-6600", DNN_CL_AMD, 28, 2490, 64, false},
};

static gboolean disguise(DnnClDevice *device, const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(gpus); i++) {
        if (!g_str_equal(gpus[i].name, name))
            continue;
        device->type = CL_DEVICE_TYPE_GPU;
        device->maker = gpus[i].maker;
        device->compute_units = gpus[i].compute_units;
        device->megahertz = gpus[i].megahertz;
        device->lanes = gpus[i].lanes;
        device->unified_memory = gpus[i].unified_memory;
        device->has_local_memory = true;
        device->nvidia = false;
        device->local_memory = 65536;
        return TRUE;
    }
    return FALSE;
}

static void print_step(const DnnClStep *step) {
    g_autofree char *options = dnn_cl_step_options(step);
    printf("%s\t%s\t%s%s\n", step->label, step->file, DNN_CL_COMMON_OPTIONS DNN_CL_USUAL_LANGUAGE,
           options);
}

static gboolean print_programs(DnnClContext *context, DnnGraph *graph, DnnPrecision precision,
                               const DnnClVariant *forced, GError **error) {
    g_autoptr(DnnBackend) base = dnn_cl_backend_new(context, NULL, error);
    DnnClBackend *backend = (DnnClBackend *)base;
    base->info.options.precision = precision;
    backend->forced = forced;
    backend->has_fp16_math = precision == DNN_PRECISION_FP16;
    DnnClNetwork *network = dnn_cl_network_plan(backend, graph, LARGEST_GROUP, false, error);
    if (!network)
        return FALSE;
    for (guint i = 0; i < network->steps->len; i++)
        print_step(network->steps->pdata[i]);
    print_step(network->sample);
    print_step(network->select);
    dnn_cl_network_free(&network->base);
    return TRUE;
}

static gboolean print_model(DnnClContext *context, const char *path, GError **error) {
    g_autoptr(DnnGraph) graph = dnn_import(path, &(DnnImportOptions){0}, error);
    return graph && print_programs(context, graph, DNN_PRECISION_FP16, NULL, error);
}

/* Other models may lead to any of the usual variants. */
static gboolean print_variants(DnnClContext *context, GError **error) {
    g_autoptr(DnnGraph) graph = dnn_test_network_new(error);
    gboolean ok = graph != NULL;
    for (const DnnClVariant *variant = dnn_cl_variants; ok && variant->pixels; variant++)
        if (dnn_cl_variant_is_usual(variant, &context->device))
            ok = print_programs(context, graph, DNN_PRECISION_FP16, variant, error) &&
                 print_programs(context, graph, DNN_PRECISION_FP32, variant, error);
    return ok;
}

int main(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    g_autoptr(DnnClContext) context = dnn_cl_context_open(NULL, &error);
    if (context && (argc < 2 || !disguise(&context->device, argv[1])))
        g_set_error(&error, DNN_ERROR, DNN_ERROR_INVALID, "usage: list-programs DEVICE [MODEL...]");
    if (!error)
        print_variants(context, &error);
    for (int i = 2; !error && i < argc; i++)
        print_model(context, argv[i], &error);
    if (error)
        g_printerr("%s\n", error->message);
    return error != NULL;
}
