/* Guesses what a model is from its shapes and operators. */
#pragma once

#include "src/model/draft.h"

/* Each guess looks at a graph whose one input is an image. If the graph is of its kind, it fills in
 * the draft and returns what the user should know; otherwise it returns NULL. */
typedef const char *DnnGuess(DnnDraft *draft, const DnnGraph *graph);

/* From the most telling shapes to the least; the last takes any graph. NULL-terminated. */
extern DnnGuess *const dnn_guesses[];
