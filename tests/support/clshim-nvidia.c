/* Plays NVIDIA's driver on a CPU's, by way of ptx-emulation.cl. */
#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/clshim-inside.h"

#define PCI_NVIDIA 0x10de

void test_cl_play_nvidia(unsigned units, const char *macros) {
    test_cl.nvidia = (TestClNvidia){units, macros};
    test_cl.identity =
        units ? (TestClIdentity){"Emulated NVIDIA GPU", "NVIDIA CUDA", "0", PCI_NVIDIA, false}
              : (TestClIdentity){0};
}

__attribute__((constructor)) static void read_environment(void) {
    const char *units = getenv("DNNINFER_TEST_NVIDIA");
    if (units)
        test_cl_play_nvidia(strtoul(units, NULL, 10), "");
}

cl_program shim_create_program(cl_context context, cl_uint count, const char **texts,
                               const size_t *lengths, cl_int *status) {
    if (!test_cl.nvidia.units)
        return REAL(clCreateProgramWithSource)(context, count, texts, lengths, status);
    g_autofree char *emulation = NULL;
    g_assert_true(g_file_get_contents(PTX_EMULATION, &emulation, NULL, NULL));
    g_assert_true(count == 1 && !lengths);
    /* NVIDIA's compiler refuses variadic macros, as OpenCL 1.2 says. */
    g_assert_null(strstr(texts[0], "__VA_ARGS__"));
    const char *all[] = {test_cl.nvidia.macros, emulation, texts[0]};
    return REAL(clCreateProgramWithSource)(context, G_N_ELEMENTS(all), all, NULL, status);
}

cl_int shim_build_program(cl_program program, cl_uint n_devices, const cl_device_id *devices,
                          const char *options, void (*notify)(cl_program, void *), void *data) {
    g_autoptr(GString) own = g_string_new(options);
    /* NVIDIA's option becomes a harmless macro. */
    g_string_replace(own, "-cl-nv-maxrregcount", "-DMAXRREGCOUNT", 1);
    return REAL(clBuildProgram)(program, n_devices, devices,
                                test_cl.nvidia.units ? own->str : options, notify, data);
}
