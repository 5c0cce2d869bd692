/* Zones, and what tracked objects do in them. Strings are interned. */
#pragma once

#include <glib.h>

#include "src/results/box.h"

typedef enum { DNN_ZONE_POLYGON, DNN_ZONE_LINE } DnnZoneKind;

/* A zone's shape, and its counts as they stand after the frame. A line is crossed forward from the
 * left to the right of someone who follows its points: downward, if it is drawn left to right. */
typedef struct {
    const char *name;
    DnnZoneKind kind;
    guint32 color; /* 0xRRGGBB */
    int n_points;
    DnnPoint *points;
    int inside;               /* polygons: objects in it now */
    gint64 entered, exited;   /* polygons */
    gint64 forward, backward; /* lines */
} DnnZone;

typedef enum { DNN_EVENT_ENTER, DNN_EVENT_EXIT, DNN_EVENT_DWELL, DNN_EVENT_CROSS } DnnEventKind;

/* What a tracked object did in this frame. */
typedef struct {
    DnnEventKind kind;
    const char *zone;
    int track_id;
    int object_id; /* 0: it is out of sight, as in the exit of a track that has vanished */
    const char *label;
    gint64 dwell;     /* exit and dwell: nanoseconds inside */
    gboolean forward; /* cross */
} DnnEvent;

/* "enter", "exit", "dwell" or "cross". */
static inline const char *dnn_event_kind_name(DnnEventKind kind) {
    static const char *const names[] = {"enter", "exit", "dwell", "cross"};
    return names[kind];
}
