/* Recognises the objects of a video from one frame to the next, so that something can be kept for
 * each: by its track id or, without one, by its overlap with an object of the frame before. Either
 * way it must keep its label. One thread at a time. */
#pragma once

#include "src/results/results.h"

/* Frames in a row that a track may be out of sight before it is forgotten. */
#define DNN_ROSTER_PATIENCE 60

typedef struct DnnRoster DnnRoster;

/* A record is `size` bytes from g_atomic_rc_box_alloc0(); `release` drops a reference to one. */
DnnRoster *dnn_roster_new(gsize size, GDestroyNotify release);
void dnn_roster_free(DnnRoster *roster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DnnRoster, dnn_roster_free)

/* Forgets everyone. */
void dnn_roster_clear(DnnRoster *roster);

/* Takes the DnnObjects of the next frame, and returns an array that holds a reference to the record
 * of each, in their order. No two share one, and a newcomer's is zeroed. */
GPtrArray *dnn_roster_call(DnnRoster *roster, const GPtrArray *objects);
