#include "apps/dnntool/gpus.h"

#include <string.h>

#define PCI_DISPLAY_CLASS 0x03
#define INTEL_WITH_MESA "mesa-opencl-icd and set RUSTICL_ENABLE=iris"

static const DnnGpuMaker makers[] = {
    {.name = "NVIDIA",
     .pci_id = 0x10de,
     .modules = "^nvidia$",
     .libraries = "libnvidia-opencl",
     .package = "nvidia-driver and nvidia-opencl-icd from Debian's non-free, or nvidia-driver-NNN "
                "on Ubuntu",
     .last_hint = "Check that nvidia-smi works; after an update of the driver, reboot. If "
                  "/dev/nvidia-uvm is missing, run nvidia-modprobe -u -c 0. CUDA_VISIBLE_DEVICES "
                  "also hides GPUs from OpenCL.",
     .own_node = "dev/nvidiactl",
     .bare_icd = "libnvidia-opencl.so.1"},
    {.name = "Intel",
     .pci_id = 0x8086,
     .modules = "^(i915|xe)$",
     .libraries = "libigdrcl|libRusticlOpenCL",
     .package = "intel-opencl-icd or, where there is no such package, " INTEL_WITH_MESA,
     .debian_13_package = INTEL_WITH_MESA,
     .last_hint =
         "Mesa offers it only with RUSTICL_ENABLE=iris. Each release of Intel's own driver "
         "serves some generations only: a new GPU needs a "
         "newer one, and those from Broadwell to Ice Lake need Intel's legacy release."},
    {.name = "AMD",
     .pci_id = 0x1002,
     .modules = "^(amdgpu|radeon)$",
     .libraries = "libamdocl|libRusticlOpenCL",
     .package = "mesa-opencl-icd and set RUSTICL_ENABLE=radeonsi, or install ROCm's OpenCL runtime",
     .last_hint = "Mesa offers it only with RUSTICL_ENABLE=radeonsi, from version 23.1. ROCm needs "
                  "access to /dev/kfd, and serves some GPUs only."},
    {.name = "Arm Mali",
     .modules = "^(panfrost|panthor)$",
     .libraries = "libRusticlOpenCL",
     .package = "mesa-opencl-icd and set RUSTICL_ENABLE=panfrost",
     .last_hint = "Mesa offers it only with RUSTICL_ENABLE=panfrost."},
    {.name = "Arm Mali",
     .modules = "^mali$",
     .libraries = "libmali|libMaliOpenCL",
     .package = "the board vendor's libmali",
     .last_hint = "The build of libmali must match the GPU and the kernel's driver.",
     .own_node = "dev/mali0"},
};

static guint read_number(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_ascii_strtoull(text, NULL, 16) : 0;
}

static char *read_module(const char *folder) {
    g_autofree char *path = g_build_filename(folder, "driver", NULL);
    g_autofree char *target = g_file_read_link(path, NULL);
    return target ? g_path_get_basename(target) : NULL;
}

static const DnnGpuMaker *find_maker(const char *folder, const char *module) {
    guint vendor =
        read_number(folder, "class") >> 16 == PCI_DISPLAY_CLASS ? read_number(folder, "vendor") : 0;
    for (const DnnGpuMaker *maker = makers; maker < makers + G_N_ELEMENTS(makers); maker++)
        if (maker->pci_id ? maker->pci_id == vendor
                          : module && g_regex_match_simple(maker->modules, module, 0, 0))
            return maker;
    return NULL;
}

static char *find_node(const char *root, const char *folder, const DnnGpuMaker *maker) {
    if (maker->own_node)
        return g_build_filename(root, maker->own_node, NULL);
    g_autofree char *path = g_build_filename(folder, "drm", NULL);
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_str_has_prefix(name, "renderD"))
            return g_build_filename(root, "dev", "dri", name, NULL);
    return NULL;
}

static const char *package_for(const char *root, const DnnGpuMaker *maker) {
    g_autofree char *path = g_build_filename(root, "etc", "os-release", NULL);
    g_autofree char *release = NULL;
    gboolean is_debian_13 = g_file_get_contents(path, &release, NULL, NULL) &&
                            strstr(release, "VERSION_CODENAME=trixie");
    return is_debian_13 && maker->debian_13_package ? maker->debian_13_package : maker->package;
}

static void gpu_free(gpointer data) {
    DnnGpu *gpu = data;
    g_free(gpu->address);
    g_free(gpu->module);
    g_free(gpu->node);
    g_free(gpu);
}

static void list_bus(const char *root, const char *bus, GPtrArray *gpus) {
    g_autofree char *path = g_build_filename(root, "sys", "bus", bus, "devices", NULL);
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *folder = g_build_filename(path, name, NULL);
        g_autofree char *module = read_module(folder);
        const DnnGpuMaker *maker = find_maker(folder, module);
        if (!maker)
            continue;
        DnnGpu *gpu = g_new(DnnGpu, 1);
        *gpu = (DnnGpu){maker, package_for(root, maker), g_strdup(name), g_steal_pointer(&module),
                        find_node(root, folder, maker)};
        g_ptr_array_add(gpus, gpu);
    }
}

static int compare_addresses(gconstpointer a, gconstpointer b) {
    return strcmp((*(DnnGpu *const *)a)->address, (*(DnnGpu *const *)b)->address);
}

GPtrArray *dnn_list_gpus(const char *root) {
    GPtrArray *gpus = g_ptr_array_new_with_free_func(gpu_free);
    list_bus(root, "pci", gpus);
    list_bus(root, "platform", gpus);
    g_ptr_array_sort(gpus, compare_addresses);
    return gpus;
}
