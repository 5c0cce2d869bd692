#include "gst/elements/infer/output-queue.h"

/* One of the two. */
typedef struct {
    gpointer frame;
    GstEvent *event;
} Entry;

void gst_dnn_output_queue_init(GstDnnOutputQueue *output, GstPad *source_pad,
                               const GstDnnOutputQueueCalls *calls) {
    *output = (GstDnnOutputQueue){.pad = source_pad, .calls = calls, .flushing = TRUE};
    g_mutex_init(&output->lock);
    g_cond_init(&output->changed);
}

void gst_dnn_output_queue_clear(GstDnnOutputQueue *output) {
    g_cond_clear(&output->changed);
    g_mutex_clear(&output->lock);
}

static gboolean starts_segment(GstEvent *event) {
    return event && (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT ||
                     GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START);
}

static void push_event(GstDnnOutputQueue *output, GstEvent *event) {
    g_mutex_lock(&output->lock);
    GstFlowReturn unheard = output->flow == output->reported ? GST_FLOW_OK : output->flow;
    g_mutex_unlock(&output->lock);
    /* Upstream sends no more frames, so no return value can tell it of the failure. */
    if (GST_EVENT_TYPE(event) == GST_EVENT_EOS &&
        (unheard == GST_FLOW_NOT_NEGOTIATED || unheard == GST_FLOW_NOT_LINKED))
        GST_ELEMENT_FLOW_ERROR(GST_PAD_PARENT(output->pad), unheard);
    gst_pad_push_event(output->pad, event);
}

static void push_frame(GstDnnOutputQueue *output, gpointer frame) {
    gpointer element = GST_PAD_PARENT(output->pad);
    GstBuffer *buffer = NULL;
    GstFlowReturn flow = GST_FLOW_ERROR;
    if (output->failed)
        output->calls->discard(element, frame);
    else
        flow = output->calls->finish(element, frame, &buffer);

    g_mutex_lock(&output->lock);
    output->n_frames--;
    output->failed = flow != GST_FLOW_OK;
    g_cond_broadcast(&output->changed);
    g_mutex_unlock(&output->lock);
    if (buffer)
        flow = gst_pad_push(output->pad, buffer);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&output->lock);
    /* Downstream has posted its error, and would post it again for each frame in flight. */
    output->failed = output->failed || flow == GST_FLOW_ERROR;
    output->flow = flow == GST_FLOW_EOS && output->n_segments ? GST_FLOW_OK : flow;
}

/* NULL once the queue is closed. */
static Entry *take_entry(GstDnnOutputQueue *output) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&output->lock);
    output->busy = FALSE;
    if (g_queue_is_empty(&output->entries))
        g_cond_broadcast(&output->changed);
    while (g_queue_is_empty(&output->entries) && !output->flushing)
        g_cond_wait(&output->changed, &output->lock);
    if (output->flushing)
        return NULL;
    Entry *entry = g_queue_pop_head(&output->entries);
    output->n_segments -= starts_segment(entry->event);
    output->busy = TRUE;
    return entry;
}

static void loop(gpointer data) {
    GstDnnOutputQueue *output = data;
    g_autofree Entry *entry = take_entry(output);
    if (!entry)
        gst_pad_pause_task(output->pad);
    else if (entry->event)
        push_event(output, entry->event);
    else
        push_frame(output, entry->frame);
}

static void keep_if_sticky(GstDnnOutputQueue *output, GstEvent *event) {
    if (GST_EVENT_IS_STICKY(event) && GST_EVENT_TYPE(event) != GST_EVENT_SEGMENT &&
        GST_EVENT_TYPE(event) != GST_EVENT_EOS &&
        GST_EVENT_TYPE(event) != GST_EVENT_STREAM_GROUP_DONE)
        gst_pad_store_sticky_event(output->pad, event);
    gst_event_unref(event);
}

void gst_dnn_output_queue_empty(GstDnnOutputQueue *output) {
    output->calls->flush(GST_PAD_PARENT(output->pad));
    while (!g_queue_is_empty(&output->entries)) {
        g_autofree Entry *entry = g_queue_pop_head(&output->entries);
        if (entry->event)
            keep_if_sticky(output, entry->event);
        else
            output->calls->discard(GST_PAD_PARENT(output->pad), entry->frame);
    }
}

gboolean gst_dnn_output_queue_open(GstDnnOutputQueue *output) {
    gst_dnn_output_queue_close(output);
    gst_pad_pause_task(output->pad);
    gst_dnn_output_queue_empty(output);
    g_mutex_lock(&output->lock);
    output->n_frames = output->n_segments = 0;
    output->busy = output->flushing = output->failed = FALSE;
    output->flow = output->reported = GST_FLOW_OK;
    g_mutex_unlock(&output->lock);
    return gst_pad_start_task(output->pad, loop, output, NULL);
}

void gst_dnn_output_queue_close(GstDnnOutputQueue *output) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&output->lock);
    output->flushing = TRUE;
    g_cond_broadcast(&output->changed);
}

GstFlowReturn gst_dnn_output_queue_wait_for_room(GstDnnOutputQueue *output, guint limit) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&output->lock);
    while (output->n_frames >= limit && !output->flushing)
        g_cond_wait(&output->changed, &output->lock);
    if (output->flushing)
        return GST_FLOW_FLUSHING;
    return output->failed ? GST_FLOW_ERROR : GST_FLOW_OK;
}

/* Even a closed queue takes the entry, and disposes of it with the rest. */
static GstFlowReturn add(GstDnnOutputQueue *output, Entry entry) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&output->lock);
    g_queue_push_tail(&output->entries, g_memdup2(&entry, sizeof entry));
    output->n_frames += entry.frame != NULL;
    output->n_segments += starts_segment(entry.event);
    if (starts_segment(entry.event) && output->flow == GST_FLOW_EOS)
        output->flow = GST_FLOW_OK;
    if (entry.frame)
        output->reported = output->flow;
    g_cond_broadcast(&output->changed);
    return output->flushing ? GST_FLOW_FLUSHING : output->flow;
}

GstFlowReturn gst_dnn_output_queue_add_frame(GstDnnOutputQueue *output, gpointer frame) {
    return add(output, (Entry){.frame = frame});
}

GstFlowReturn gst_dnn_output_queue_add_event(GstDnnOutputQueue *output, GstEvent *event) {
    return add(output, (Entry){.event = event}) == GST_FLOW_FLUSHING ? GST_FLOW_FLUSHING
                                                                     : GST_FLOW_OK;
}

gboolean gst_dnn_output_queue_drain(GstDnnOutputQueue *output) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&output->lock);
    while ((output->busy || !g_queue_is_empty(&output->entries)) && !output->flushing)
        g_cond_wait(&output->changed, &output->lock);
    return !output->flushing;
}
