/* The GPUs that Linux sees, whether or not OpenCL does, and what each maker's need. */
#pragma once

#include <glib.h>

typedef struct {
    const char *name;
    guint pci_id;                  /* 0 for a GPU within a system on a chip */
    const char *modules;           /* a pattern for the kernel drivers that OpenCL works through */
    const char *libraries;         /* a pattern for its OpenCL drivers */
    const char *package;           /* what to install, to follow "Install" */
    const char *debian_13_package; /* in its place on that release, or NULL */
    const char *last_hint;         /* for when all seems to be in place */
    const char *own_node;          /* what the driver opens in place of a render node, or NULL */
    const char *bare_icd;          /* a driver that is often there without its .icd file, or NULL */
} DnnGpuMaker;

typedef struct {
    const DnnGpuMaker *maker;
    const char *package; /* the maker's, for this distribution */
    char *address;       /* on its bus */
    char *module;        /* the kernel driver that holds it, or NULL */
    char *node;          /* the file that OpenCL would open, which need not exist; or NULL */
} DnnGpu;

/* An array of DnnGpu, which frees them. `root` has the folders sys, dev and etc. Display adapters
 * for which there is no OpenCL, such as a virtual machine's, are left out. */
GPtrArray *dnn_list_gpus(const char *root);
