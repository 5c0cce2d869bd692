/* The OpenCL loader in this process, and the drivers that are registered with it. */
#pragma once

#include <glib.h>

#define DNN_ICD_FOLDER "/etc/OpenCL/vendors"

typedef struct {
    char *file;    /* the .icd file, or the variable that names the library */
    char *library; /* empty if the file gives none */
    char *fault;   /* why the loader passes it over without a word; NULL if it loads */
} DnnIcd;

typedef struct {
    char *loader;         /* the library that answers OpenCL calls */
    char *hidden_loader;  /* the system's, if that is another one; else NULL */
    const char *variable; /* of the environment, if one replaces DNN_ICD_FOLDER; else NULL */
    const char *place;    /* where the drivers are registered */
    GPtrArray *drivers;   /* of DnnIcd, sorted by file */
} DnnIcdSetup;

/* Loads each driver, which cannot be undone. The process must be linked to a loader. */
void dnn_icd_setup_read(DnnIcdSetup *setup);

void dnn_icd_setup_clear(DnnIcdSetup *setup);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DnnIcdSetup, dnn_icd_setup_clear)

/* Why `library` cannot serve as a driver, to be freed; NULL if it can. */
char *dnn_icd_find_fault(const char *library);
