#include "src/backend/cpu/levels.h"

#include "src/base/error.h"

extern const DnnCpuLevel dnn_scalar_level, dnn_neon_level, dnn_avx2_level, dnn_avx512_level;

#ifdef __x86_64__
#define ON_X86(level, supported) ((supported) ? &(level) : NULL)
#else
#define ON_X86(level, supported) NULL
#endif
#ifdef __aarch64__
#define ON_ARM(level) (&(level))
#else
#define ON_ARM(level) NULL
#endif
#define HAS(feature) __builtin_cpu_supports(feature)

const DnnCpuLevel *dnn_cpu_choose_level(GError **error) {
    /* By rising width. Every name is a valid cap everywhere, so that one setting suits a fleet. */
    const struct {
        const char *name;
        const DnnCpuLevel *level; /* NULL if it cannot run here */
    } levels[] = {
        {"scalar", &dnn_scalar_level},
        {"neon", ON_ARM(dnn_neon_level)},
        {"avx2", ON_X86(dnn_avx2_level, HAS("avx2") && HAS("fma"))},
        {"avx512", ON_X86(dnn_avx512_level,
                          HAS("avx512f") && HAS("avx512vl") && HAS("avx512dq") && HAS("avx512bw"))},
    };
    const char *cap = g_getenv("DNNINFER_CPU");
    const DnnCpuLevel *best = NULL;
    for (guint i = 0; i < G_N_ELEMENTS(levels); i++) {
        if (levels[i].level)
            best = levels[i].level;
        if (g_strcmp0(cap, levels[i].name) == 0)
            return best;
    }
    if (!cap || !*cap)
        return best;
    g_set_error(error, DNN_ERROR, DNN_ERROR_INVALID,
                "DNNINFER_CPU is \"%s\"; expected scalar, avx2, avx512 or neon", cap);
    return NULL;
}
