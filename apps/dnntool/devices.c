/* dnntool devices: what the backends can run on. */
#include <stdio.h>
#include <string.h>

#include "apps/dnntool/advice.h"
#include "apps/dnntool/commands.h"
#include "apps/dnntool/self-test.h"
#include "config.h"
#include "src/backend/cpu/cpu.h"
#include "src/backend/opencl/opencl.h"

#define COLUMNS 80

static void print_item(const char *paragraph) {
    g_auto(GStrv) words = g_strsplit(paragraph, " ", -1);
    int column = printf("-");
    for (char **word = words; *word; word++) {
        if (word != words && column + strlen(*word) >= COLUMNS)
            column = printf("\n ") - 1;
        column += printf(" %s", *word);
    }
    putchar('\n');
}

static const char *verdict(void) {
    if (dnn_cl_has_gpu())
        return "OpenCL does not offer every GPU.";
    return dnn_cl_has_device()
               ? "No OpenCL device is a GPU, so backend=auto runs on the CPU."
               : "There is no usable OpenCL device, so backend=auto runs on the CPU.";
}

static void print_opencl(const char *root) {
    g_autofree char *devices = dnn_cl_describe();
    g_auto(DnnIcdSetup) setup = {0};
    dnn_icd_setup_read(&setup);
    printf("OpenCL loader: %s\n", setup.loader);
    for (guint i = 0; i < setup.drivers->len; i++) {
        const DnnIcd *icd = setup.drivers->pdata[i];
        printf("  %s: %s\n", icd->file, icd->fault ? "does not load" : icd->library);
    }
    fputs(devices, stdout);

    g_autoptr(GPtrArray) gpus = dnn_list_gpus(root);
    g_autoptr(GPtrArray) advice = dnn_advise(&setup, gpus);
    if (advice->len)
        printf("\n%s\n", verdict());
    for (guint i = 0; i < advice->len; i++)
        print_item(advice->pdata[i]);
}

int dnn_command_devices(int argc, char **argv) {
    g_autofree char *root = NULL;
    gboolean checks = FALSE;
    const GOptionEntry entries[] = {
        {"check", 0, 0, G_OPTION_ARG_NONE, &checks,
         "Also test whether each device computes rightly", NULL},
        {"root", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &root,
         "For tests: a folder with another machine's sys and dev", "DIR"},
        {0},
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_add_main_entries(context, entries, NULL);
    const char *level =
        dnn_tool_parse(context, argc, argv, 0, &error) ? dnn_cpu_level_name(&error) : NULL;
    if (!level)
        return dnn_tool_fail(error);

    printf("CPU level: %s\n", level);
    if (DNN_HAVE_OPENCL) {
        print_opencl(root ? root : "/");
    } else {
        g_autofree char *absent = dnn_cl_describe();
        fputs(absent, stdout);
    }
    return !checks || dnn_run_self_test() ? DNN_EXIT_DONE : DNN_EXIT_FAILED;
}
