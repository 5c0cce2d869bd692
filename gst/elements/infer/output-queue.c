#include "gst/elements/infer/output-queue.h"

/* One of the two. */
typedef struct {
    gpointer frame;
    GstEvent *event;
} Entry;

void gst_dnn_lane_init(GstDnnLane *lane, GstPad *source_pad, const GstDnnLaneCalls *calls) {
    *lane = (GstDnnLane){.pad = source_pad, .calls = calls, .flushing = TRUE};
    g_mutex_init(&lane->lock);
    g_cond_init(&lane->changed);
}

void gst_dnn_lane_clear(GstDnnLane *lane) {
    g_cond_clear(&lane->changed);
    g_mutex_clear(&lane->lock);
}

static gboolean starts_segment(GstEvent *event) {
    return event && (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT ||
                     GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START);
}

static void push_event(GstDnnLane *lane, GstEvent *event) {
    g_mutex_lock(&lane->lock);
    GstFlowReturn unheard = lane->flow == lane->reported ? GST_FLOW_OK : lane->flow;
    g_mutex_unlock(&lane->lock);
    /* Upstream has finished, and will not hear of this from a later frame. */
    if (GST_EVENT_TYPE(event) == GST_EVENT_EOS &&
        (unheard == GST_FLOW_NOT_NEGOTIATED || unheard == GST_FLOW_NOT_LINKED))
        GST_ELEMENT_FLOW_ERROR(GST_PAD_PARENT(lane->pad), unheard);
    gst_pad_push_event(lane->pad, event);
}

static void push_frame(GstDnnLane *lane, gpointer frame) {
    gpointer element = GST_PAD_PARENT(lane->pad);
    GstBuffer *buffer = NULL;
    GstFlowReturn flow = GST_FLOW_ERROR;
    if (lane->failed)
        lane->calls->discard(element, frame);
    else
        flow = lane->calls->finish(element, frame, &buffer);

    g_mutex_lock(&lane->lock);
    lane->n_frames--;
    lane->failed = flow != GST_FLOW_OK;
    g_cond_broadcast(&lane->changed);
    g_mutex_unlock(&lane->lock);
    if (buffer)
        flow = gst_pad_push(lane->pad, buffer);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lane->lock);
    /* Downstream has posted its error, and would post it again for each frame in flight. */
    lane->failed = lane->failed || flow == GST_FLOW_ERROR;
    lane->flow = flow == GST_FLOW_EOS && lane->n_segments ? GST_FLOW_OK : flow;
}

/* NULL once the lane is closed. */
static Entry *take_entry(GstDnnLane *lane) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lane->lock);
    lane->busy = FALSE;
    if (g_queue_is_empty(&lane->entries))
        g_cond_broadcast(&lane->changed);
    while (g_queue_is_empty(&lane->entries) && !lane->flushing)
        g_cond_wait(&lane->changed, &lane->lock);
    if (lane->flushing)
        return NULL;
    Entry *entry = g_queue_pop_head(&lane->entries);
    lane->n_segments -= starts_segment(entry->event);
    lane->busy = TRUE;
    return entry;
}

static void loop(gpointer data) {
    GstDnnLane *lane = data;
    g_autofree Entry *entry = take_entry(lane);
    if (!entry)
        gst_pad_pause_task(lane->pad);
    else if (entry->event)
        push_event(lane, entry->event);
    else
        push_frame(lane, entry->frame);
}

static void keep_if_sticky(GstDnnLane *lane, GstEvent *event) {
    if (GST_EVENT_IS_STICKY(event) && GST_EVENT_TYPE(event) != GST_EVENT_SEGMENT &&
        GST_EVENT_TYPE(event) != GST_EVENT_EOS &&
        GST_EVENT_TYPE(event) != GST_EVENT_STREAM_GROUP_DONE)
        gst_pad_store_sticky_event(lane->pad, event);
    gst_event_unref(event);
}

void gst_dnn_lane_empty(GstDnnLane *lane) {
    /* Newest first, so that no frame starts only because the one before it went. */
    for (GList *link = lane->entries.tail; link; link = link->prev)
        if (((Entry *)link->data)->frame)
            lane->calls->discard(GST_PAD_PARENT(lane->pad), ((Entry *)link->data)->frame);
    while (!g_queue_is_empty(&lane->entries)) {
        g_autofree Entry *entry = g_queue_pop_head(&lane->entries);
        if (entry->event)
            keep_if_sticky(lane, entry->event);
    }
}

gboolean gst_dnn_lane_open(GstDnnLane *lane) {
    gst_dnn_lane_close(lane);
    gst_pad_pause_task(lane->pad);
    gst_dnn_lane_empty(lane);
    g_mutex_lock(&lane->lock);
    lane->n_frames = lane->n_segments = 0;
    lane->busy = lane->flushing = lane->failed = FALSE;
    lane->flow = lane->reported = GST_FLOW_OK;
    g_mutex_unlock(&lane->lock);
    return gst_pad_start_task(lane->pad, loop, lane, NULL);
}

void gst_dnn_lane_close(GstDnnLane *lane) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lane->lock);
    lane->flushing = TRUE;
    g_cond_broadcast(&lane->changed);
}

GstFlowReturn gst_dnn_lane_wait_for_room(GstDnnLane *lane, guint limit) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lane->lock);
    while (lane->n_frames >= limit && !lane->flushing)
        g_cond_wait(&lane->changed, &lane->lock);
    if (lane->flushing)
        return GST_FLOW_FLUSHING;
    return lane->failed ? GST_FLOW_ERROR : GST_FLOW_OK;
}

/* Even a closed lane takes the entry, and disposes of it with the rest. */
static GstFlowReturn add(GstDnnLane *lane, Entry entry) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lane->lock);
    g_queue_push_tail(&lane->entries, g_memdup2(&entry, sizeof entry));
    lane->n_frames += entry.frame != NULL;
    lane->n_segments += starts_segment(entry.event);
    if (starts_segment(entry.event) && lane->flow == GST_FLOW_EOS)
        lane->flow = GST_FLOW_OK;
    if (entry.frame)
        lane->reported = lane->flow;
    g_cond_broadcast(&lane->changed);
    return lane->flushing ? GST_FLOW_FLUSHING : lane->flow;
}

GstFlowReturn gst_dnn_lane_add_frame(GstDnnLane *lane, gpointer frame) {
    return add(lane, (Entry){.frame = frame});
}

gboolean gst_dnn_lane_add_event(GstDnnLane *lane, GstEvent *event) {
    return add(lane, (Entry){.event = event}) != GST_FLOW_FLUSHING;
}

gboolean gst_dnn_lane_drain(GstDnnLane *lane) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lane->lock);
    while ((lane->busy || !g_queue_is_empty(&lane->entries)) && !lane->flushing)
        g_cond_wait(&lane->changed, &lane->lock);
    return !lane->flushing;
}
