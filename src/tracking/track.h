/* What the tracker and its matching share. */
#pragma once

#include "src/tracking/gallery.h"
#include "src/tracking/kalman.h"
#include "src/tracking/tracker.h"

typedef struct {
    guint64 serial;  /* from 1; unlike the id, every track has one */
    guint64 parent;  /* the serial of its object's parent's track; 0: none */
    int id;          /* 0 until it is confirmed */
    int hits;        /* frames that have had it, predicted ones too */
    bool redetected; /* a model has seen it more than once */
    const char *label;
    DnnKalman filter;
    DnnBox detected;    /* the last box that a model saw, */
    gint64 detected_at; /* and when */
    DnnBox shown;       /* what was reported for it */
    gint64 present_at;  /* predicted objects count too */
    bool missed;        /* the frame before did not have it */
    DnnObject *last;    /* to stand in for it; NULL unless tracks coast */
    gint64 started_at;
    DnnAppearance appearance; /* empty without `reid_age` */
    bool is_recognized;       /* it has an earlier track's id */

    /* For the current frame. */
    DnnBox expected;
    float size;    /* the side of a square with its area, before clipping */
    float spread;  /* its uncertainty, in such sizes */
    int detection; /* -1: none */
} DnnTrack;

/* One of the frame's objects. */
typedef struct {
    DnnObject *object;
    int parent; /* a detection; -1: none */
    int depth;  /* the number of its ancestors */
    int track;  /* -1: none */
    bool gone;  /* it has moved out of the frame */
} DnnDetection;

typedef struct {
    const DnnTrackerOptions *options;
    GArray *tracks; /* DnnTrack */
    DnnDetection *detections;
    int n_detections;
    gint64 time;
    GArray *gallery;
} DnnTrackingFrame;

static inline DnnTrack *dnn_frame_track(const DnnTrackingFrame *frame, int index) {
    return &g_array_index(frame->tracks, DnnTrack, index);
}

/* The track of a detection's parent, or NULL. */
static inline DnnTrack *dnn_frame_parent_track(const DnnTrackingFrame *frame,
                                               const DnnDetection *detection) {
    int track = detection->parent < 0 ? -1 : frame->detections[detection->parent].track;
    return track < 0 ? NULL : dnn_frame_track(frame, track);
}

/* Links the detections of one depth with tracks. Those of lesser depths must have theirs. */
void dnn_match_detections(const DnnTrackingFrame *frame, int depth);
