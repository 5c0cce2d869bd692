/* Recognises the objects of a video from one frame to the next, so that something can be kept for
 * each: by its track id or, without one, by its overlap with an object of the frame before. Either
 * way it must keep its label. One thread at a time. */
#pragma once

#include "src/results/results.h"

/* Frames in a row that a track may be out of sight before it is forgotten. */
#define DNN_MOST_ABSENT_FRAMES 60

typedef struct DnnObjectStates DnnObjectStates;

/* A record is `size` bytes from g_atomic_rc_box_alloc0(); `release` drops a reference to one. */
DnnObjectStates *dnn_object_states_new(gsize size, GDestroyNotify release);
void dnn_object_states_free(DnnObjectStates *object_states);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DnnObjectStates, dnn_object_states_free)

/* Forgets everyone. */
void dnn_object_states_clear(DnnObjectStates *object_states);

/* Takes the DnnObjects of the next frame, and returns an array that holds a reference to the record
 * of each, in their order. No two share one, and a newcomer's is zeroed. */
GPtrArray *dnn_object_states_update(DnnObjectStates *object_states, const GPtrArray *objects);
