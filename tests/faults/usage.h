/* What the process holds, for showing that it stays the same. */
#pragma once

typedef enum {
    USAGE_RESIDENT,
    USAGE_HEAP,   /* in use, by the C library's count; 0 under a sanitizer */
    USAGE_DEVICE, /* OpenCL buffers */
    USAGE_OBJECTS,
    USAGE_THREADS,
    USAGE_DESCRIPTORS,
    USAGE_N_KINDS
} UsageKind;

/* Memory is in KiB. */
typedef struct {
    long of[USAGE_N_KINDS];
} Usage;

extern const char *const usage_names[USAGE_N_KINDS];

Usage usage_now(void);
