/* Tiny models, written on the spot, whose results say what colours a frame has. Each takes the mean
 * of 4x4 cells. They lie in a temporary folder in DNNINFER_MODEL_PATH:
 *
 *   colors.json  one object with a keypoint for each cell, which tiny_color() reads
 *   spots.json   a box over each cell for each of "red", "green" and "blue", whose confidence
 *                is sigmoid((byte - 128) / 32)
 *   picture.json the cells as a picture, for dnnfilter
 *   heavy.json   colors.json with an input so large that it takes the CPU a while */
#pragma once

#include "src/results/results.h"

#define TINY_GRID 4

/* Call it before any thread starts. */
void tiny_models_create(void);
void tiny_models_remove(void);

/* Adds a file to that folder. A length of -1 is a string's. */
void tiny_write(const char *name, const void *contents, gssize length);
/* The path of a file in it, to be freed. */
char *tiny_path(const char *name);

/* A TFLite file with one operator, by its number in the schema, over an input of side x side. */
GBytes *tiny_tflite(int side, int operator_code);

/* Channel 0, 1 or 2 of a cell, from 0 to 255. The frame's pixels must be square. */
double tiny_color(const DnnResults *results, int cell, int channel);
