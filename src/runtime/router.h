/* Decides which placement each frame of one stream goes to. This is the fallback policy:
 *
 * - With AUTO, a failure on the device sends the frame to the CPU, with one warning.
 * - If the device still responds, the next frame tries it again. If that fails too, or the device
 * is lost, frames stay on the CPU while the device is tried again with growing pauses.
 * - The stream counts as back on the device once a frame has succeeded there.
 * - With OPENCL, a failure is an error. A device that another stream has lost is opened again.
 *
 * Any thread. */
#pragma once

#include "src/runtime/placement.h"

/* These are called with no lock held, on the thread of the call that causes them. */
typedef struct {
    /* The stream runs on this placement from now on. It may be the same as before. */
    void (*placed)(gpointer data, const DnnPlacement *placement, const char *reason);
    void (*warn)(gpointer data, const char *text);
} DnnRouterCalls;

/* Where one frame goes. */
typedef struct {
    DnnPlacement *placement; /* a reference */
    guint generation;        /* the failures that the router had heard of by then */
} DnnRoute;

void dnn_route_clear(DnnRoute *route);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DnnRoute, dnn_route_clear)

typedef struct DnnRouter DnnRouter;

/* The request has no context yet. */
DnnRouter *dnn_router_new(const DnnPlacementRequest *request, const DnnRouterCalls *calls,
                          gpointer data);
void dnn_router_free(DnnRouter *router);

/* See DnnPlacementRequest. */
void dnn_router_set_context(DnnRouter *router, DnnClContext *context, bool frames_on_device);

/* Prepares a model where it would run now, and changes nothing. */
gboolean dnn_router_prepare(DnnRouter *router, DnnSharedModel *model, GError **error);

/* Fills in the route of the next frame. It prepares the model if need be. */
gboolean dnn_router_route(DnnRouter *router, DnnSharedModel *model, DnnRoute *route,
                          GError **error);
/* For a frame that has failed: gives it another route, or fails with the error to report.
 * `has_run` is false if the device was lost before the frame's turn. */
gboolean dnn_router_reroute(DnnRouter *router, DnnRoute *route, const GError *cause, bool has_run,
                            GError **error);
void dnn_router_note_success(DnnRouter *router, const DnnRoute *route);
