#include "apps/dnntool/advice.h"

#include <errno.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/backend/opencl/opencl.h"

#define advise(advice, ...) g_ptr_array_add(advice, g_strdup_printf(__VA_ARGS__))

static void check_loader(GPtrArray *advice, const DnnIcdSetup *setup) {
    if (setup->hidden_loader)
        advise(advice,
               "The loader %s hides the system's, and may not find the same drivers. To try the "
               "system's, set LD_PRELOAD=%s. If that helps, take the other's folder out of "
               "LD_LIBRARY_PATH or /etc/ld.so.conf.d, and run ldconfig.",
               setup->loader, setup->hidden_loader);
    if (setup->variable)
        advise(advice, "%s is set, so the loader reads %s in place of %s. Try without it.",
               setup->variable, setup->place, DNN_ICD_FOLDER);
    if (setup->variable && setup->hidden_loader && !g_str_has_suffix(setup->place, "/"))
        advise(advice, "CUDA's loader finds no driver unless OCL_ICD_VENDORS is a folder with a "
                       "\"/\" at its end.");
}

static void check_drivers(GPtrArray *advice, const DnnIcdSetup *setup) {
    if (!setup->drivers->len && !dnn_cl_has_device())
        advise(advice, "No OpenCL driver is installed: there is no .icd file in %s.", setup->place);
    for (guint i = 0; i < setup->drivers->len; i++) {
        const DnnIcd *icd = setup->drivers->pdata[i];
        if (icd->fault)
            advise(advice,
                   "%s gives no driver: %s. Reinstall its package, or correct or remove it.",
                   icd->file, icd->fault);
    }
}

static void check_module(GPtrArray *advice, const DnnGpu *gpu, const char *name) {
    if (!gpu->module)
        advise(advice,
               "%s has no kernel driver. It may need firmware, a newer kernel or, with Secure "
               "Boot, a signed module; dmesg tells.",
               name);
    else
        advise(advice, "%s is held by the kernel driver %s, which its OpenCL driver cannot use.",
               name, gpu->module);
}

/* The group whose members may read and write the file, if this process is not among them. */
static const char *group_to_join(const char *path) {
    struct stat file;
    if (stat(path, &file) != 0 || (~file.st_mode & (S_IRGRP | S_IWGRP)) ||
        file.st_gid == getegid() || group_member(file.st_gid))
        return NULL;
    const struct group *group = getgrgid(file.st_gid);
    return group ? group->gr_name : NULL;
}

static void check_node(GPtrArray *advice, const DnnGpu *gpu, const char *name) {
    if (!gpu->node || access(gpu->node, R_OK | W_OK) == 0)
        return;
    int cause = errno;
    const char *group = group_to_join(gpu->node);
    if (cause == ENOENT)
        advise(advice, "%s needs %s, which is missing. A container must be given it: %s.", name,
               gpu->node, gpu->maker->bare_icd ? "--gpus all" : "--device");
    else if (group)
        advise(advice,
               "%s needs %s, which you have no permission to use. Run \"sudo usermod -aG %s %s\" "
               "and log in again.",
               name, gpu->node, group, g_get_user_name());
    else
        advise(advice,
               "%s needs %s, which you have no permission to use. Check its owner and mode; in a "
               "container, add its group with --group-add.",
               name, gpu->node);
}

static const DnnIcd *find_driver(const DnnIcdSetup *setup, const DnnGpuMaker *maker) {
    for (guint i = 0; i < setup->drivers->len; i++) {
        const DnnIcd *icd = setup->drivers->pdata[i];
        if (!icd->fault && g_regex_match_simple(maker->libraries, icd->library, G_REGEX_RAW, 0))
            return icd;
    }
    return NULL;
}

static void advise_driver(GPtrArray *advice, const DnnGpu *gpu, const char *name) {
    const DnnGpuMaker *maker = gpu->maker;
    g_autofree char *fault = maker->bare_icd ? dnn_icd_find_fault(maker->bare_icd) : NULL;
    if (maker->bare_icd && !fault)
        advise(advice,
               "%s has a driver that no .icd file names, as is usual in a container. Write the "
               "line \"%s\" into %s/gpu.icd.",
               name, maker->bare_icd, DNN_ICD_FOLDER);
    else
        advise(advice, "%s has no working OpenCL driver. Install %s.", name, gpu->package);
}

static void check_gpu(GPtrArray *advice, const DnnIcdSetup *setup, const DnnGpu *gpu) {
    g_autofree char *name = g_strdup_printf("The %s GPU at %s", gpu->maker->name, gpu->address);
    const DnnIcd *driver = find_driver(setup, gpu->maker);
    guint before = advice->len;
    if (!driver)
        advise_driver(advice, gpu, name);
    if (gpu->module && g_regex_match_simple(gpu->maker->modules, gpu->module, 0, 0))
        check_node(advice, gpu, name);
    else
        check_module(advice, gpu, name);
    if (driver && advice->len == before)
        advise(advice, "%s is not offered as a usable device by %s. %s", name, driver->library,
               gpu->maker->last_hint);
}

/* A GPU that is not on PCI has no id that OpenCL would repeat; such a machine has no second one. */
static gboolean is_offered(const DnnGpu *gpu) {
    return gpu->maker->pci_id ? dnn_cl_has_gpu_from(gpu->maker->pci_id) : dnn_cl_has_gpu();
}

GPtrArray *dnn_advise(const DnnIcdSetup *setup, const GPtrArray *gpus) {
    GPtrArray *advice = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < gpus->len; i++)
        if (!is_offered(gpus->pdata[i]))
            check_gpu(advice, setup, gpus->pdata[i]);
    if (!gpus->len && !dnn_cl_has_gpu())
        advise(advice, "Linux shows no GPU from NVIDIA, Intel, AMD or Arm. A virtual machine must "
                       "be given one. For any other GPU, install its maker's OpenCL driver.");
    if (advice->len) {
        check_drivers(advice, setup);
        check_loader(advice, setup);
    }
    return advice;
}
