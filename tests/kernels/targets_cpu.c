#include "src/backend/cpu/cpu.h"
#include "tests/kernels/targets.h"

static DnnBackend *open_level(const CheckTarget *target, GError **error) {
    g_setenv("DNNINFER_CPU", target->data, TRUE);
    if (g_strcmp0(dnn_cpu_level_name(NULL), target->data) == 0)
        return dnn_cpu_backend_new(&target->options, error);
    g_set_error(error, DNN_ERROR, DNN_ERROR_NOT_FOUND, "this processor has no %s",
                (const char *)target->data);
    return NULL;
}

/* A change of costs that leaves one of these unchecked needs a new case. */
static const char *const kernels[] = {
    "attention",
    "norm",
    "group-norm",
    "recurrent",
    "broadcast",
    "pointwise",
    "direct",
    "depthwise",
    "depthwise3x3s1",
    "depthwise3x3s2",
    "depthwise5x5s1",
    "depthwise5x5s2",
    "winograd(2,3)",
    "winograd(4,3)",
    "winograd(6,3)",
    "winograd(4,5)",
    "winograd(4,7)",
    "pointwise+depthwise3x3s2+pointwise",
    "direct+depthwise3x3s1+pointwise",
    "pointwise+depthwise",
    "depthwise5x5s1+pointwise",
    "pool",
    "resize",
    "unary",
    "binary",
    "reduce",
    "reduce-rows",
    "softmax",
    "softmax-columns",
    "matmul",
    "copy",
    "reference",
    NULL,
};

#define TARGET(level, suffix, ...)                                                                 \
    {                                                                                              \
        .name = "cpu-" level suffix, .open = open_level, .data = level, .thorough = true,          \
        __VA_ARGS__                                                                                \
    }

/* Five threads share every slot, cut the work unevenly and outnumber a small machine's cores.
 * Winograd's transforms account for the wider tolerance. */
#define DEFINE_TARGETS(level)                                                                      \
    static const CheckTarget level[] = {                                                           \
        TARGET(#level, "", .options.threads = 1, .tolerance = 1e-4, .kernels = kernels),           \
        TARGET(#level, "-threads", .options.threads = 5, .tolerance = 1e-4, .twin = &(level)[0]),  \
        TARGET(#level, "-low-memory", .options = {.threads = 2, .low_memory = true},               \
               .tolerance = 1e-5),                                                                 \
    }

DEFINE_TARGETS(scalar);
DEFINE_TARGETS(avx2);
DEFINE_TARGETS(avx512);
DEFINE_TARGETS(neon);

void check_add_cpu_targets(GPtrArray *targets) {
    const CheckTarget *const levels[] = {scalar, avx2, avx512, neon};
    for (guint level = 0; level < G_N_ELEMENTS(levels); level++)
        for (guint i = 0; i < G_N_ELEMENTS(scalar); i++)
            g_ptr_array_add(targets, (gpointer)&levels[level][i]);
}
