/* Takes each event of the ledgers upstream once, in order, whichever frames arrive, and numbers
 * them. One thread at a time. */
#pragma once

#include <gst/gst.h>

#include "src/results/results.h"

typedef struct {
    DnnEvent event;
    gint64 sequence; /* from 1 */
    GstClockTime
        stream_time; /* of its own frame, if that is not the one that carries it; or NONE */
} GstDnnNumberedEvent;

/* What one line is to carry. */
typedef struct {
    GArray *events; /* GstDnnNumberedEvent */
    GArray *zones;  /* DnnZone, for a closing line: the counts after those events */
} GstDnnLineEvents;

GstDnnLineEvents gst_dnn_line_events_new(void);
void gst_dnn_line_events_clear(GstDnnLineEvents *line);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GstDnnLineEvents, gst_dnn_line_events_clear)

typedef struct GstDnnEventReader GstDnnEventReader;

/* It leaves out the events from before now, unless a frame brings them. */
GstDnnEventReader *gst_dnn_event_reader_new(void);
void gst_dnn_event_reader_free(GstDnnEventReader *reader);

/* Takes the DnnLedgers that are upstream now. They are read even for frames that have lost their
 * meta. */
void gst_dnn_event_reader_set_upstream(GstDnnEventReader *reader, const GPtrArray *ledgers);

/* Reads up to a frame. What ended an earlier run of frames goes to `closing`, with all before it.
 */
void gst_dnn_event_reader_read(GstDnnEventReader *reader, const DnnResults *results,
                               GstDnnLineEvents *closing, GstDnnLineEvents *own);
/* Reads all that is left. */
void gst_dnn_event_reader_drain(GstDnnEventReader *reader, GstDnnLineEvents *closing);

/* The events that were no longer kept when their turn came, since the last call. Their numbers are
 * left out. */
guint64 gst_dnn_event_reader_take_missed(GstDnnEventReader *reader);
