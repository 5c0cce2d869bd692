/* The inside of dnninfer, which its files share:
 *
 *   dnninfer.c    pads, events, queries and states
 *   properties.c  settings and statistics
 *   choice.c      the model, its backend, and falling back
 *   lenders.c     settings that come from another element with the same instance id
 *   frames.c      a frame's way in and out
 *   outcome.c     the results that it leaves with */
#pragma once

#include <stdatomic.h>

#include "gst/elements/infer/output-queue.h"
#include "gst/elements/infer/pacer.h"
#include "gst/elements/infer/pending-frame.h"
#include "gst/elements/upstream/detectors.h"
#include "gst/elements/upstream/direction.h"
#include "src/tracking/predictor.h"

G_DECLARE_FINAL_TYPE(GstDnnInfer, gst_dnn_infer, GST_DNN, INFER, GstElement)

GST_DEBUG_CATEGORY_EXTERN(gst_dnn_infer_debug);
#define GST_CAT_DEFAULT gst_dnn_infer_debug

/* One frame uploads while another runs and a third leaves, with one to spare. */
#define GST_DNN_USUAL_IN_FLIGHT 4

typedef enum { GST_DNN_FULL_FRAME, GST_DNN_ROI_LIST } GstDnnInferenceRegion;

/* Strings are interned, so a copy of the struct stays valid. */
typedef struct {
    const char *model, *labels_file, *classes, *object_class, *device, *instance_id;
    int backend, precision; /* DnnBackendKind, DnnPrecision */
    int region;             /* GstDnnInferenceRegion */
    int direction;          /* GstVideoOrientationMethod */
    int threads, batch_size, max_in_flight, interval, reclassify_interval;
    gboolean low_memory, static_images, attach_tensors, smoothing, post_messages;
    DnnLimits limits;
    gboolean borrowed; /* the model is a lender's */
} GstDnnSettings;

typedef struct {
    const char *backend, *device, *reason, *precision; /* interned; NULL until chosen */
    const char *host_operators;                        /* likewise */
    const char *warning; /* interned: the last about the precision, or NULL */
    guint64 frames, inferred, skipped, batched, crops;
    GstClockTime total_latency;
    guint64 bytes_moved; /* see GstDnnPendingFrame */
    DnnTraffic traffic;
} GstDnnStats;

/* A model as the element uses it. */
typedef struct {
    DnnSharedModel *instance;
    DnnClassFilter *classes; /* NULL: all */
} GstDnnLoaded;

struct _GstDnnInfer {
    GstElement parent;
    GstPad *sink_pad, *source_pad;
    GstDnnOutputQueue output;
    DnnFrameOrder *stream;

    /* Under the object's lock. */
    GstDnnSettings settings;
    GstDnnStats stats;
    GstDnnPacer pacer;
    gboolean started;
    gboolean failed;       /* an error has been posted since the last start or flush */
    GstDnnLoaded loaded;   /* what the next frame is to use */
    DnnClContext *context; /* the one that the frames, or else the pipeline, have */
    gboolean frames_on_device;
    const char *fallback;       /* interned: why the device was given up, if it was */
    DnnClContext *used_context; /* the current choice's */

    /* The stream thread's. */
    GstVideoInfo info;
    gboolean caps_on_device;
    GstSegment segment;
    GstDnnLoaded current;
    const DnnPlacement *choice; /* the current instance's; NULL: to be made */
    gboolean knows_source, restarts;
    gboolean followed;              /* the last inferred frame left its regions for the next */
    int countdown;                  /* frames to pass before the next inference */
    GstVideoRectangle area;         /* the last frame's visible one */
    GstClockTime last_pts;          /* likewise; may be NONE */
    gint64 time;                    /* see GstDnnPendingFrame */
    DnnObjectStates *object_states; /* upstream's objects; NULL without roi-list */
    DnnClassFilter *object_classes; /* NULL: all */
    GstDnnSilence silence;          /* of upstream's detector */
    gboolean warned_of_no_detector;
    gboolean is_first_detector; /* as far as upstream has said, since its last sticky event */
    GstDnnDirection direction;
    DnnOrientation orientation; /* the last frame's */
    guint announced;            /* the buffers that upstream has been told that we hold */

    atomic_uint n_borrowed; /* upstream's own buffers among the frames inside */

    /* The lane's. */
    DnnPredictor *predictor; /* of whole frames; may be NULL */
    gboolean warned_of_replacing;
    gint64 last_finished;
};

/* properties.c */
void gst_dnn_infer_install_properties(GObjectClass *class);
void gst_dnn_infer_init_settings(GstDnnInfer *self);
GstDnnSettings gst_dnn_infer_settings(GstDnnInfer *self);

/* choice.c. Those that return FALSE or NULL have posted an error. */
gboolean gst_dnn_infer_start(GstDnnInfer *self);
void gst_dnn_infer_stop(GstDnnInfer *self);
/* Brings `current` and `choice` up to date for frames in `frames_context`, or NULL for the host. */
gboolean gst_dnn_infer_choose(GstDnnInfer *self, DnnClContext *frames_context);
/* Gives up the device, if the settings allow it, and returns the CPU's choice. Any thread. */
const DnnPlacement *gst_dnn_infer_fall_back(GstDnnInfer *self, DnnSharedModel *instance,
                                            const GError *cause);
/* Loads and prepares a model for a running element, in the caller's thread. If that fails, it posts
 * a warning and the old model stays. */
void gst_dnn_infer_swap_model(GstDnnInfer *self, const char *name);
/* Posts the first error only: the frames in flight and the caps would each repeat it. */
void gst_dnn_infer_post_error(GstDnnInfer *self, const GError *error);

/* lenders.c */
void gst_dnn_infer_enlist(GstDnnInfer *self);
void gst_dnn_infer_delist(GstDnnInfer *self);
/* If the element has an instance id and no model of its own, takes over another's, with all the
 * settings that decide where it runs. */
void gst_dnn_infer_borrow(GstDnnInfer *self);

/* frames.c */
extern const GstDnnOutputQueueCalls gst_dnn_infer_lane_calls;
GstFlowReturn gst_dnn_infer_chain(GstPad *pad, GstObject *parent, GstBuffer *buffer);
void gst_dnn_infer_warn_of_no_detector(GstDnnInfer *self);
guint gst_dnn_infer_frame_limit(GstDnnInfer *self);

/* outcome.c. Lands a flight whose work is done, and returns its buffer with the results on it. */
GstBuffer *gst_dnn_infer_conclude(GstDnnInfer *self, GstDnnPendingFrame *pending);
