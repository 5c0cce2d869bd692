/* Follows ocl-icd, the loader of Linux distributions. Khronos' loader, which CUDA ships, reads the
 * same folder by default. */
#include "apps/dnntool/icd.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/stat.h>

static char *library_with(const char *symbol) {
    Dl_info info = {0};
    dladdr(dlsym(RTLD_DEFAULT, symbol), &info);
    return g_strdup(info.dli_fname ? info.dli_fname : "unknown");
}

/* The distribution keeps its loader beside its C library. */
static char *find_hidden_loader(const char *loader) {
    g_autofree char *libc = library_with("gnu_get_libc_version");
    g_autofree char *folder = g_path_get_dirname(libc);
    g_autofree char *path = g_build_filename(folder, "libOpenCL.so.1", NULL);
    struct stat used, system;
    if (stat(loader, &used) != 0 || stat(path, &system) != 0)
        return NULL;
    return used.st_dev == system.st_dev && used.st_ino == system.st_ino ? NULL
                                                                        : g_steal_pointer(&path);
}

char *dnn_icd_find_fault(const char *library) {
    if (!*library)
        return g_strdup("it names no library");
    /* Never closed: drivers start threads that outlive them. */
    void *handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
    if (handle)
        return dlsym(handle, "clGetExtensionFunctionAddress")
                   ? NULL
                   : g_strdup_printf("%s is not an OpenCL driver", library);
    if (!g_regex_match_simple("^(\\s|\\xEF\\xBB\\xBF)|\\s$", library, G_REGEX_RAW, 0))
        return g_strdup(dlerror());
    g_autofree char *shown = g_strescape(library, NULL);
    return g_strdup_printf("the loader takes the stray characters in \"%s\" as part of the name",
                           shown);
}

static DnnIcd *icd_new(const char *file, const char *library, const GError *error) {
    DnnIcd *icd = g_new(DnnIcd, 1);
    *icd = (DnnIcd){g_strdup(file), g_strdup(library),
                    error ? g_strdup(error->message) : dnn_icd_find_fault(library)};
    return icd;
}

static void icd_free(gpointer data) {
    DnnIcd *icd = data;
    g_free(icd->file);
    g_free(icd->library);
    g_free(icd->fault);
    g_free(icd);
}

/* The name is the first line, untrimmed. */
static DnnIcd *read_file(const char *path) {
    g_autoptr(GError) error = NULL;
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, &error))
        return icd_new(path, "", error);
    text[strcspn(text, "\n")] = '\0';
    return icd_new(path, text, NULL);
}

static int compare_files(gconstpointer a, gconstpointer b) {
    return strcmp((*(DnnIcd *const *)a)->file, (*(DnnIcd *const *)b)->file);
}

static void read_folder(const char *folder, GPtrArray *drivers) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_str_has_suffix(name, ".icd"))
            g_ptr_array_add(drivers, read_file(path));
    }
    g_ptr_array_sort(drivers, compare_files);
}

static const char *value_of(const char *variable) {
    const char *value = g_getenv(variable);
    return value && *value ? value : NULL;
}

/* OCL_ICD_VENDORS may also be one .icd file, in `folder` or elsewhere, or the library itself. */
static DnnIcd *read_single(const char *value, const char *folder) {
    if (!g_str_has_suffix(value, ".icd"))
        return icd_new("OCL_ICD_VENDORS", value, NULL);
    g_autofree char *path = g_build_filename(folder, value, NULL);
    return read_file(!strchr(value, '/') && g_file_test(path, G_FILE_TEST_EXISTS) ? path : value);
}

void dnn_icd_setup_read(DnnIcdSetup *setup) {
    const char *chosen = value_of("OCL_ICD_VENDORS"), *moved = value_of("OPENCL_VENDOR_PATH");
    const char *folder = moved ? moved : DNN_ICD_FOLDER;
    setup->loader = library_with("clGetPlatformIDs");
    setup->hidden_loader = find_hidden_loader(setup->loader);
    setup->variable = moved ? "OPENCL_VENDOR_PATH" : NULL;
    if (chosen)
        setup->variable = "OCL_ICD_VENDORS";
    setup->place = chosen ? chosen : folder;
    setup->drivers = g_ptr_array_new_with_free_func(icd_free);
    if (chosen && !g_file_test(chosen, G_FILE_TEST_IS_DIR))
        g_ptr_array_add(setup->drivers, read_single(chosen, folder));
    else
        read_folder(setup->place, setup->drivers);
}

void dnn_icd_setup_clear(DnnIcdSetup *setup) {
    g_clear_pointer(&setup->loader, g_free);
    g_clear_pointer(&setup->hidden_loader, g_free);
    g_clear_pointer(&setup->drivers, g_ptr_array_unref);
}
