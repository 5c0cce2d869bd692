/* The CLEAR MOT score (Bernardin and Stiefelhagen, 2008), at an overlap of 0.5. */
#pragma once

#include "src/results/results.h"

typedef struct {
    int truths, misses, false_alarms, switches;
} MotScore;

/* Scores a frame's objects that have a track_id against the true ones. `last_match` goes from a
 * true id to the track that last covered it, and is kept from frame to frame. */
void mot_score_frame(MotScore *score, GHashTable *last_match, const DnnResults *truth,
                     const DnnResults *found);

/* In percent. */
double mot_accuracy(MotScore score);
