/* Guesses what a model is from its outputs for a picture. */
#pragma once

#include "apps/dnntool/init/values.h"
#include "src/model/describe/draft.h"

/* The keys of "input" that say how bytes become the network's numbers. */
#define DNN_SCALING_UNIT "\"std\": [255]"
#define DNN_SCALING_SIGNED "\"mean\": [127.5], \"std\": [127.5]"
#define DNN_SCALING_IMAGENET "\"mean\": [123.675, 116.28, 103.53], \"std\": [58.395, 57.12, 57.375]"
#define DNN_SCALING_BYTES "\"std\": [1]"
#define DNN_SCALING_BGR_BYTES "\"order\": \"bgr\", \"std\": [1]"
#define DNN_SCALING_CAFFE "\"order\": \"bgr\", \"mean\": [104, 117, 123]"

/* It starts zeroed. */
typedef struct {
    const char *type;       /* the decoder's; NULL if the outputs suggest none that is sure */
    const char *box_format; /* may be NULL */
    char *keys;             /* the decoder's others; may be NULL */
    const char *fit;        /* keys of "input"; may be NULL */
    const char *scaling;    /* the usual one for such networks; NULL: for the file's format */
    bool is_incomplete;     /* dnninfer refuses the draft until the user has filled something in */
} DnnGuess;

/* If the outputs are of its kind, a guesser fills in the guess and returns what the user should
 * know. Otherwise it returns NULL. */
typedef const char *DnnGuesser(DnnGuess *guess, const DnnEvidence *evidence);

DnnGuesser dnn_guess_yunet, dnn_guess_list, dnn_guess_yolo, dnn_guess_separate_boxes,
    dnn_guess_grid;
DnnGuesser dnn_guess_map, dnn_guess_vector;

/* The decoder, from the first guesser whose guess dnninfer would start with, or else raw. The
 * caller frees `guess->keys`. */
const char *dnn_guess(DnnGuess *guess, const DnnDraft *draft, const DnnEvidence *evidence);

/* Gives the draft the guess's decoder. */
void dnn_guess_apply(const DnnGuess *guess, DnnDraft *draft);
