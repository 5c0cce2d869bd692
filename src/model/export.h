/* What Ultralytics' exporters write into a model's metadata. Values are Python literals. */
#pragma once

#include <stdbool.h>

#include "src/graph/graph.h"

/* The class names, interned; NULL if there are none. */
GPtrArray *dnn_export_labels(const DnnGraph *graph);

/* A list of two positive numbers, such as "imgsz". Leaves `pair` alone if there is none. */
bool dnn_export_pair(const DnnGraph *graph, const char *key, int pair[2]);

/* "detect", "segment" and so on; NULL if the model is no such export. */
const char *dnn_export_task(const DnnGraph *graph);
