/* The OpenCL backend's three objects, and its entries in the backend table. */
#pragma once

#include "src/backend/opencl/context.h"
#include "src/backend/table.h"
#include "src/graph/plan.h"

typedef struct {
    DnnBackend base;
    DnnClContext *context;
    bool has_tensor_cores, has_half_math, has_sub_groups;
    const struct DnnClVariant *forced; /* for the tuner and the checker: used wherever it fits */
    GMutex lock;
    GQueue spare_frames;                              /* upload.c's; under the lock */
    cl_kernel blend_kernel, blur_measure, blur_paint; /* made at first use; under the lock */
} DnnClBackend;

typedef struct {
    DnnNetwork base;
    DnnClBackend *backend;
    int max_group; /* work-items; a power of two */
    bool may_enlarge_weights;
    guint8 *element_sizes;     /* by tensor index: 2 for half, else 4 */
    int *readers;              /* by tensor index: the nodes and ports that read it */
    struct DnnClLayer *layers; /* by node index; convolutions only */
    DnnNodeNeeds *needs;       /* by node index: see join.h */
    DnnPlan *plan;
    GPtrArray *steps;   /* DnnClStep, in order */
    GPtrArray *buffers; /* cl_mem: weights and other constants */
    struct DnnClStep *sample, *select;
} DnnClNetwork;

/* The device's list of one selection's records, and the host's copies. */
typedef struct {
    cl_mem list;
    size_t list_size;
    DnnClPinned copy;
    size_t fetched; /* records in the copy */
    size_t last_count;
    GArray *records; /* float, sorted */
} DnnClReadout;

typedef struct {
    DnnRequest base;
    DnnClNetwork *network;
    cl_command_queue queue;
    cl_mem *blocks;     /* the arena; each holds all slots, one after the other */
    cl_kernel *kernels; /* one per step, with its arguments set */
    cl_kernel sample, select_some, select_all;
    GArray *readouts; /* DnnClReadout */
} DnnClRequest;

/* Buffers that count in the backend's device memory. Freeing NULL does nothing. */
cl_mem dnn_cl_backend_allocate(DnnClBackend *backend, size_t size, const void *data,
                               GError **error);
void dnn_cl_backend_free_buffer(DnnClBackend *backend, cl_mem buffer);

/* upload.c */
void dnn_cl_free_spare_frames(DnnClBackend *backend);
gboolean dnn_cl_upload(DnnBackend *base, DnnFrame *frame, GError **error);
void dnn_cl_release(DnnBackend *base, DnnFrame *frame);
gboolean dnn_cl_download(DnnBackend *base, DnnFrame *frame, GError **error);

/* blur.c */
gboolean dnn_cl_blur(DnnBackend *base, DnnFrame *frame, const DnnBlurArea *areas, int n_areas,
                     GError **error);

/* frames.c */
gboolean dnn_cl_blend(DnnBackend *base, DnnFrame *frame, const DnnPatch *patches, int n_patches,
                      GError **error);
gboolean dnn_cl_sample(DnnRequest *base, int slot, const DnnFrame *frame,
                       const DnnSampling *sampling, GError **error);

/* network.c */
DnnNetwork *dnn_cl_network_new(DnnBackend *base, const DnnGraph *graph, GError **error);
/* The same without building any program, for work-groups of at most `max_group`. It cannot be run.
 */
DnnClNetwork *dnn_cl_network_plan(DnnClBackend *backend, const DnnGraph *graph, int max_group,
                                  GError **error);
void dnn_cl_network_free(DnnNetwork *base);

/* probe.c: sets the backend's `has_` members. */
void dnn_cl_probe(DnnClBackend *backend);

/* tuner.c */
gboolean dnn_cl_tune(DnnBackend *base, DnnGraph *graph, DnnTuneProgress progress, GError **error);

/* request.c */
DnnRequest *dnn_cl_request_new(DnnNetwork *base, int n_slots, GError **error);
void dnn_cl_request_free(DnnRequest *base);
gboolean dnn_cl_write(DnnRequest *base, int slot, int input, const float *values, GError **error);
gboolean dnn_cl_run(DnnRequest *base, GError **error);
gboolean dnn_cl_request_wait(DnnRequest *base, GError **error);
gboolean dnn_cl_read(DnnRequest *base, int slot, int output, float *values, GError **error);

/* profile.c */
gboolean dnn_cl_profile(DnnRequest *base, GArray *times, GError **error);

/* trace.c */
gboolean dnn_cl_trace(DnnRequest *base, DnnTraceFunc report, gpointer data, GError **error);
void dnn_cl_identify(const DnnBackend *base, const DnnNetwork *network, GString *text);

/* select.c */
gboolean dnn_cl_select(DnnRequest *base, const DnnSelection *selections, int n_selections,
                       DnnCandidates *candidates, GError **error);
void dnn_cl_readout_clear(DnnClRequest *request, DnnClReadout *readout);
