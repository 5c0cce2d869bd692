#include "tests/support/tiny.h"

#include <ftw.h>
#include <glib/gstdio.h>
#include <stdio.h>
#include <string.h>

#define SIDE 16
#define HEAVY_SIDE 1024
#define CELLS (TINY_GRID * TINY_GRID)
#define AVERAGE_POOL_2D 1
#define PADDING_VALID 1
/* colors.json maps a byte to (byte + SHIFT) / SPAN of the input's side, which keeps its points
 * inside the frame. */
#define SHIFT 32
#define SPAN 320

#define WORDS(...) (const guint32[]){__VA_ARGS__}, sizeof((guint32[]){__VA_ARGS__}) / 4

static char *folder;

/* The flatbuffer is written front to back, in words. A reference is left as zero, which reads as
 * an empty table or vector, until its target is written. */
static guint append(GArray *file, const guint32 *words, guint count) {
    g_array_append_vals(file, words, count);
    return file->len - count;
}

static void refer_to_end(GArray *file, guint reference) {
    g_array_index(file, guint32, reference) = 4 * (file->len - reference);
}

/* These two return the place of the first field or element. */
static guint table(GArray *file, guint reference, const guint32 *fields, guint count) {
    guint16 offsets[10] = {4 + 2 * count, 4 + 4 * count};
    for (guint i = 0; i < count; i++)
        offsets[2 + i] = 4 + 4 * i;
    g_array_append_vals(file, offsets, sizeof offsets / 4);
    refer_to_end(file, reference);
    append(file, WORDS(sizeof offsets));
    return append(file, fields, count);
}

static guint vector(GArray *file, guint reference, const guint32 *elements, guint count) {
    refer_to_end(file, reference);
    append(file, &count, 1);
    return append(file, elements, count);
}

static void tensor(GArray *file, guint reference, guint32 side, guint32 channels, guint32 buffer) {
    guint fields = table(file, reference, WORDS(0, 0, buffer));
    vector(file, fields, WORDS(1, side, side, channels));
}

static void subgraph(GArray *file, guint reference, guint32 side) {
    guint fields = table(file, reference, WORDS(0, 0, 0, 0));
    guint tensors = vector(file, fields, WORDS(0, 0, 0));
    tensor(file, tensors, side, 3, 0);
    tensor(file, tensors + 1, TINY_GRID, 3, 0);
    tensor(file, tensors + 2, TINY_GRID, 4, 1);
    vector(file, fields + 1, WORDS(0));
    vector(file, fields + 2, WORDS(1, 2));
    guint node = table(file, vector(file, fields + 3, WORDS(0)), WORDS(0, 0, 0, 0, 0));
    vector(file, node + 1, WORDS(0));
    vector(file, node + 2, WORDS(1));
    guint32 cell = side / TINY_GRID;
    table(file, node + 4, WORDS(PADDING_VALID, cell, cell, cell, cell));
}

/* The second output: a box of a cell's size on each anchor. */
static void boxes(GArray *file, guint reference, int side) {
    float values[CELLS][4] = {{0}};
    for (int i = 0; i < CELLS; i++)
        values[i][2] = values[i][3] = (float)side / TINY_GRID;
    refer_to_end(file, table(file, reference, WORDS(0)));
    append(file, WORDS(sizeof values));
    g_array_append_vals(file, values, sizeof values / 4);
}

GBytes *tiny_tflite(int side, int operator_code) {
    g_autoptr(GArray) file = g_array_new(FALSE, FALSE, 4);
    guint root = append(file, WORDS(0));
    g_array_append_vals(file, "TFL3", 1);
    guint model = table(file, root, WORDS(3, 0, 0, 0, 0));
    table(file, vector(file, model + 1, WORDS(0)), WORDS(operator_code));
    subgraph(file, vector(file, model + 2, WORDS(0)), side);
    guint buffers = vector(file, model + 4, WORDS(0, 0));
    table(file, buffers, WORDS(0));
    boxes(file, buffers + 1, side);
    return g_bytes_new(file->data, (gsize)4 * file->len);
}

char *tiny_path(const char *name) {
    return g_build_filename(folder, name, NULL);
}

void tiny_write(const char *name, const void *contents, gssize length) {
    g_autofree char *path = tiny_path(name);
    g_autoptr(GError) error = NULL;
    g_unlink(path); /* GLib 2.74 does not truncate when it writes in place */
    g_file_set_contents_full(path, contents, length, G_FILE_SET_CONTENTS_NONE, 0600, &error);
    g_assert_no_error(error);
}

static void write_colors(const char *manifest, const char *network, int side) {
    g_autoptr(GBytes) file = tiny_tflite(side, AVERAGE_POOL_2D);
    tiny_write(network, g_bytes_get_data(file, NULL), (gssize)g_bytes_get_size(file));
    char std[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_dtostr(std, sizeof std, (double)SPAN / side);
    g_autofree char *text =
        g_strdup_printf("{'version': 1, 'model': '%s', 'labels': ['colors'],"
                        " 'input': {'mean': [%d, %d, %d], 'std': [%s, %s, %s]},"
                        " 'decoder': {'type': 'landmarks', 'coordinates': 'pixels',"
                        " 'point-format': ['x', 'y', 'z']}}",
                        network, -SHIFT, -SHIFT, -SHIFT, std, std, std);
    tiny_write(manifest, g_strdelimit(text, "'", '"'), -1);
}

void tiny_models_create(void) {
    folder = g_dir_make_tmp("dnninfer-XXXXXX", NULL);
    g_assert_nonnull(folder);
    g_autofree char *path =
        g_strjoin(G_SEARCHPATH_SEPARATOR_S, folder, g_getenv("DNNINFER_MODEL_PATH"), NULL);
    g_setenv("DNNINFER_MODEL_PATH", path, TRUE);

    write_colors("colors.json", "cells.tflite", SIDE);
    write_colors("heavy.json", "heavy.tflite", HEAVY_SIDE);
    char spots[] = "{'version': 1, 'model': 'cells.tflite', 'labels': ['red', 'green', 'blue'],"
                   " 'input': {'mean': [128, 128, 128], 'std': [32, 32, 32]},"
                   " 'decoder': {'type': 'ssd', 'boxes': 1, 'scores': 0, 'threshold': 0.9,"
                   "             'anchors': [{'stride': 4}]}}";
    tiny_write("spots.json", g_strdelimit(spots, "'", '"'), -1);
    char picture[] = "{'version': 1, 'model': 'cells.tflite', 'input': {'resize': 'stretch'},"
                     " 'decoder': {'type': 'picture'}}";
    tiny_write("picture.json", g_strdelimit(picture, "'", '"'), -1);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *place) {
    return remove(path);
}

void tiny_models_remove(void) {
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    g_clear_pointer(&folder, g_free);
}

double tiny_color(const DnnResults *results, int cell, int channel) {
    g_assert_nonnull(results);
    g_assert_cmpuint(results->objects->len, ==, 1);
    DnnKeypoint point = dnn_results_object(results, 0)->keypoints[cell];
    const double shares[] = {point.x / results->width, point.y / results->height,
                             point.z / results->width};
    return shares[channel] * SPAN - SHIFT;
}
