/* Class names: arrays of interned strings. */
#pragma once

#include "src/results/classes.h"

/* One label a line. Blank lines at the end are dropped; any other keeps its number. */
GPtrArray *dnn_labels_read(const char *path, GError **error);

/* One character a line; a blank line is the space. `name` stands for the text in
 * messages. */
GPtrArray *dnn_labels_parse_characters(const char *name, const char *text, GError **error);

/* The label of a class, or its number where there is none. `labels` may be NULL. */
const char *dnn_labels_get(const GPtrArray *labels, int id);

/* If every line starts with a class number, and those rise from 0 or 1 and stay within the
 * network's classes, returns a label for each id; else NULL. `n_classes` is 0 if it is not known.
 * `background` is a class of the network's that has no id, or -1: see DnnDecoder. */
GPtrArray *dnn_labels_by_number(const GPtrArray *lines, int n_classes, int background);
