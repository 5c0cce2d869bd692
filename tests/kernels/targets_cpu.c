#include "src/backend/cpu/cpu.h"
#include "src/backend/cpu/levels.h"
#include "tests/kernels/targets.h"

typedef struct {
    const char *name; /* of the level */
    const char *cap;  /* for DNNINFER_CPU: the level's name, or that of an extension of it */
} Level;

static DnnCpuLevel choose(const char *cap) {
    DnnCpuLevel level;
    g_setenv("DNNINFER_CPU", cap, TRUE);
    g_assert_true(dnn_cpu_choose_level(&level, NULL));
    return level;
}

static DnnBackend *open_level(const CheckTarget *target, GError **error) {
    const Level *wanted = target->data;
    const DnnCpuLevel plain = choose(wanted->name), found = choose(wanted->cap);
    const bool is_extended = target->options.precision == DNN_PRECISION_BF16
                                 ? found.convolve_bf16 != NULL
                                 : found.bytes.convolve != plain.bytes.convolve;
    if (g_str_equal(found.name, wanted->name) &&
        (is_extended || g_str_equal(wanted->cap, wanted->name)))
        return dnn_cpu_backend_new(&target->options, error);
    g_set_error(error, DNN_ERROR, DNN_ERROR_NOT_FOUND, "this processor has no %s", wanted->cap);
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
    "depthwise7x7s1",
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

static const char *const int8_kernels[] = {"binary-int8",         "depthwise-int8",
                                           "depthwise3x3s1-int8", "depthwise3x3s2-int8",
                                           "depthwise5x5s1-int8", "depthwise5x5s2-int8",
                                           "depthwise7x7s1-int8", "direct-int8",
                                           "pointwise-int8",      "look-up",
                                           "pad-channels",        "quantize",
                                           "dequantize",          NULL};
static const char *const bf16_kernels[] = {"direct-bf16", "pointwise-bf16", "to-bf16", NULL};

#define TARGET(level, cap, suffix, ...)                                                            \
    {                                                                                              \
        .name = "cpu-" level suffix, .open = open_level, .data = &(const Level){level, cap},       \
        .thorough = true, __VA_ARGS__                                                              \
    }

/* Five threads share every slot, cut the work unevenly and outnumber a small machine's cores.
 * Winograd's transforms account for the wider tolerance. */
#define IN_FP32(level)                                                                             \
    (CheckTarget[]) {                                                                              \
        TARGET(level, level, "", .options.threads = 1, .tolerance = 1e-4, .kernels = kernels),     \
            TARGET(level, level, "-threads", .options.threads = 5, .tolerance = 1e-4),             \
            TARGET(level, level, "-low-memory", .options = {.threads = 2, .low_memory = true},     \
                   .tolerance = 1e-5),                                                             \
        {                                                                                          \
            0                                                                                      \
        }                                                                                          \
    }
#define IN(type, level, cap, suffix, ...)                                                          \
    (CheckTarget[]) {                                                                              \
        TARGET(level, cap, suffix, .options = {type, .threads = 1}, __VA_ARGS__),                  \
            TARGET(level, cap, suffix "-threads", .options = {type, .threads = 5}, __VA_ARGS__), { \
            0                                                                                      \
        }                                                                                          \
    }
#define IN_INT8(level, cap, suffix)                                                                \
    IN(.precision = DNN_PRECISION_INT8, level, cap, suffix "-int8", .kernels = int8_kernels)
#define IN_BF16(level)                                                                             \
    IN(.precision = DNN_PRECISION_BF16, level, level "-bf16", "-bf16", .tolerance = 2e-2,          \
       .kernels = bf16_kernels)

/* In each, the first is the second's twin. */
static CheckTarget *const families[] = {
    IN_FP32("scalar"),
    IN_FP32("avx2"),
    IN_FP32("avx512"),
    IN_FP32("neon"),
    IN_INT8("scalar", "scalar", ""),
    IN_INT8("avx2", "avx2", ""),
    IN_INT8("avx2", "avx-vnni", "-vnni"),
    IN_INT8("avx512", "avx512", ""),
    IN_INT8("avx512", "avx512-vnni", "-vnni"),
    IN_INT8("neon", "neon", ""),
    IN_INT8("neon", "neon-dot", "-dot"),
    IN_BF16("scalar"),
    IN_BF16("avx512"),
};

void check_add_cpu_targets(GPtrArray *targets) {
    for (guint i = 0; i < G_N_ELEMENTS(families); i++) {
        families[i][1].twin = &families[i][0];
        for (CheckTarget *target = families[i]; target->name; target++)
            g_ptr_array_add(targets, target);
    }
}
