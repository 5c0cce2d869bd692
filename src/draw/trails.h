/* The paths that tracked objects have taken. */
#pragma once

#include "src/draw/sheet.h"

typedef struct DnnTrails DnnTrails;

DnnTrails *dnn_trails_new(void);
void dnn_trails_free(DnnTrails *trails);

/* Adds a frame's objects, and draws their centres' paths over the last `length` frames. */
void dnn_trails_draw(DnnTrails *trails, const DnnSheet *sheet, const DnnResults *results,
                     int length);
