/* A buffer with a copy on the host and one on a device. Bytes move only when the stale copy is
 * mapped. The host side is pinned, or, on a device that shares the host's memory, the very same
 * bytes. Transfers go through the context's queue. Any thread. */
#pragma once

#include "src/backend/opencl/driver/opaque-context.h"

typedef struct DnnClSurface DnnClSurface;

/* Each side is allocated when it is first used. Keeps a reference to the context. */
DnnClSurface *dnn_cl_surface_new(DnnClContext *context, size_t size);
void dnn_cl_surface_free(DnnClSurface *surface);

/* Brings the host side up to date, waiting if need be. A side that is already up to date is there
 * even after the device is lost, unless the driver owns the memory, as on Mali. */
void *dnn_cl_surface_map_host(DnnClSurface *surface, bool writes, GError **error);

/* Starts to bring the device side up to date, and returns its cl_mem. Once work has failed in the
 * context, it refuses writers. */
void *dnn_cl_surface_map_device(DnnClSurface *surface, bool writes, GError **error);

/* Ends a map of the host side. `host` is the address that it gave. */
void dnn_cl_surface_unmap_host(DnnClSurface *surface, void *host, bool wrote);
/* Says that the work for which the device side was mapped is done or, on the context's queue,
 * queued. */
void dnn_cl_surface_unmap_device(DnnClSurface *surface);

/* For a writer on the device whose work has failed: the host's copy counts again, provided that it
 * was up to date before. Nothing else goes back to it, since it may show what was to be hidden. */
void dnn_cl_surface_revert(DnnClSurface *surface);

/* Says that the contents are no longer needed, so the next map makes no transfer. */
void dnn_cl_surface_discard(DnnClSurface *surface);

/* Rows of bytes, at an offset and with a stride on either side. */
typedef struct {
    size_t row_bytes, rows;
    size_t from_offset, from_stride, to_offset, to_stride;
} DnnClRows;

/* Fills the device side from a cl_mem of its context, and waits for that. */
gboolean dnn_cl_surface_fill(DnnClSurface *surface, void *source, const DnnClRows *planes,
                             int n_planes, GError **error);

/* Copies on the device if the contents are there, else on the host. */
DnnClSurface *dnn_cl_surface_copy(DnnClSurface *surface, GError **error);

bool dnn_cl_surface_needs_upload(DnnClSurface *surface);

/* The cl_event after which other queues may use the device side, or NULL. The caller releases it.
 */
void *dnn_cl_surface_get_event(DnnClSurface *surface);
void dnn_cl_event_release(void *event);

/* Puts every later use after a cl_event of another queue. */
gboolean dnn_cl_surface_add_event(DnnClSurface *surface, void *event, GError **error);
