/* dnntool devices: what the backends can run on. */
#include <stdio.h>

#include "src/backend/cpu/cpu.h"
#include "src/backend/opencl/opencl.h"
#include "src/tool/commands.h"

static const char remedy[] =
    "To use a GPU, install its OpenCL driver: intel-opencl-icd for Intel, nvidia-opencl-icd for\n"
    "NVIDIA, mesa-opencl-icd or ROCm for AMD, libmali for Mali. The loader finds drivers through\n"
    "the .icd files in /etc/OpenCL/vendors, or in the folder that OCL_ICD_VENDORS names. Intel's "
    "and\n"
    "AMD's also need access to /dev/dri/renderD*, which the group \"render\" has.\n";

int dnn_command_devices(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, "Lists the OpenCL devices and the CPU level.");
    const char *level =
        dnn_tool_parse(context, argc, argv, 0, &error) ? dnn_cpu_level_name(&error) : NULL;
    if (!level)
        return dnn_tool_fail(error);

    g_autofree char *devices = dnn_cl_describe();
    printf("%sCPU level: %s\n", devices, level);
    if (!dnn_cl_has_gpu())
        printf("\n%s, so backend=auto runs on the CPU.\n%s",
               dnn_cl_has_device() ? "No OpenCL device is a GPU"
                                   : "There is no usable OpenCL device",
               remedy);
    return DNN_EXIT_DONE;
}
