/* A pipeline that is fed frames drawn beforehand, and notes each frame's time and results. Any
 * failure ends the program with a message. */
#pragma once

#include <gst/gst.h>

#define FEED_CAPS "video/x-raw,format=NV12,width=1920,height=1080,framerate=30/1"

typedef struct {
    GstElement *pipeline, *source, *infer;
    GPtrArray *clip;
    guint first; /* the place in the clip where this stream starts */
    guint n_pushed;
    gint64 entered;       /* when the latest frame reached dnninfer */
    GPtrArray *results;   /* DnnResults */
    GArray *delays;       /* double, milliseconds; true only with one frame in flight */
    gboolean on_device;   /* the sink gets CLMemory */
    GAsyncQueue *arrived; /* an entry for each frame that has left dnninfer */
} Feed;

/* Draws two moving hands into the pool that `infer`, an element's description, offers upstream. */
GPtrArray *clip_draw(const char *infer, guint n_frames);
/* Whether it lies in that pool, and so in pinned memory. */
gboolean clip_is_pinned(GPtrArray *clip);
/* The same frames in ordinary memory. */
GPtrArray *clip_copy_to_pageable(GPtrArray *clip);

/* Starts `filters`, which hold a dnninfer called "infer". The clip is played to and fro. */
Feed *feed_new(const char *filters, GPtrArray *clip, guint first, gboolean live);
void feed_free(Feed *feed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Feed, feed_free)

/* Queues frames without waiting. */
void feed_push(Feed *feed, guint n_frames);
/* Waits for that many more results. */
void feed_wait(Feed *feed, guint n_frames);
/* Ends the stream and waits until the sink has it all. */
void feed_finish(Feed *feed);

/* dnninfer's `stats`, to be freed. */
GstStructure *feed_stats(Feed *feed);
