#include "src/backend/cpu/levels.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif
#ifdef __aarch64__
#include <sys/auxv.h>
#endif

#include "src/base/error.h"

/* By rising width. Every name is a valid cap everywhere, so that one setting suits a fleet. */
enum { SCALAR, NEON, NEON_DOT, AVX2, AVX_VNNI, AVX512, AVX512_VNNI, AVX512_BF16, N_CAPS };
static const char *const caps[N_CAPS + 1] = {"scalar",   "neon",   "neon-dot",    "avx2",
                                             "avx-vnni", "avx512", "avx512-vnni", "avx512-bf16"};
/* For tests on a processor that has no bf16. */
#define EMULATED_BF16 "scalar-bf16"

extern const DnnCpuLevel dnn_scalar_level, dnn_neon_level, dnn_avx2_level, dnn_avx512_level;
DnnConvolve dnn_neon_dot_convolve_bytes, dnn_avx_vnni_convolve_bytes,
    dnn_avx512_vnni_convolve_bytes;
DnnConvolve dnn_scalar_bf16_convolve_bf16, dnn_avx512_bf16_convolve_bf16;
DnnToBf16 dnn_scalar_bf16_to_bf16, dnn_avx512_bf16_to_bf16;
DnnLookUp dnn_avx512_vbmi_look_up;

#if defined(__x86_64__)
#define HAS(feature) __builtin_cpu_supports(feature)

/* Clang's __builtin_cpu_supports() learnt of it only in version 18. */
static bool has_avx_vnni(void) {
    unsigned a = 0, b = 0, c = 0, d = 0;
    return __get_cpuid_count(7, 1, &a, &b, &c, &d) && a & bit_AVXVNNI;
}

static void raise_level(DnnCpuLevel *level, int cap) {
    if (cap >= AVX2 && HAS("avx2") && HAS("fma")) {
        *level = dnn_avx2_level;
        if (cap >= AVX_VNNI && has_avx_vnni())
            level->bytes.convolve = dnn_avx_vnni_convolve_bytes;
    }
    if (cap < AVX512 || !HAS("avx512f") || !HAS("avx512vl") || !HAS("avx512dq") || !HAS("avx512bw"))
        return;
    *level = dnn_avx512_level;
    if (cap >= AVX512_VNNI && HAS("avx512vnni"))
        level->bytes.convolve = dnn_avx512_vnni_convolve_bytes;
    if (cap >= AVX512_VNNI && HAS("avx512vbmi"))
        level->bytes.look_up = dnn_avx512_vbmi_look_up;
    if (cap >= AVX512_BF16 && HAS("avx512bf16")) {
        level->convolve_bf16 = dnn_avx512_bf16_convolve_bf16;
        level->to_bf16 = dnn_avx512_bf16_to_bf16;
    }
}
#elif defined(__aarch64__)
static void raise_level(DnnCpuLevel *level, int cap) {
    if (cap >= NEON)
        *level = dnn_neon_level;
    if (cap >= NEON_DOT && getauxval(AT_HWCAP) & HWCAP_ASIMDDP) {
        level->bytes.convolve = dnn_neon_dot_convolve_bytes;
        level->bytes.are_faster = true;
    }
}
#else
static void raise_level(G_GNUC_UNUSED DnnCpuLevel *level, G_GNUC_UNUSED int cap) {
}
#endif

gboolean dnn_cpu_choose_level(DnnCpuLevel *level, GError **error) {
    const char *name = g_getenv("DNNINFER_CPU");
    *level = dnn_scalar_level;
    if (g_strcmp0(name, EMULATED_BF16) == 0) {
        level->convolve_bf16 = dnn_scalar_bf16_convolve_bf16;
        level->to_bf16 = dnn_scalar_bf16_to_bf16;
        return TRUE;
    }
    for (int cap = N_CAPS - 1; cap >= 0; cap--)
        if (!name || !*name || g_str_equal(name, caps[cap])) {
            raise_level(level, cap);
            return TRUE;
        }
    g_autofree char *names = g_strjoinv(", ", (char **)caps);
    return dnn_fail(error, DNN_ERROR_INVALID, "DNNINFER_CPU is \"%s\"; expected one of %s", name,
                    names);
}
