/* A turned box for each line in a map of text probabilities, as DBNet gives it. The map shows only
 * the core of a line, so each box is grown again. */
#include <math.h>

#include "src/model/decoders/geometry.h"
#include "src/model/decoders/outputs.h"

/* Only those pieces of the map's rows that show text leave the device. */
#define PIECE 32
/* Cells this far apart belong together, as after PaddleOCR's dilation. */
#define REACH 2
#define LEAST_SIDE 3
#define MAX_LINES 1000
/* A box so much higher than wide is read from top to bottom. */
#define VERTICAL 1.5F

typedef struct {
    DnnDecoder base;
    DnnOutputRef output;
    DnnMap map;
    float cell_threshold, unclip_ratio;
} TextRegions;

/* Neighbouring cells of one row that show text. */
typedef struct {
    int y, from, to;
    int leader; /* an earlier run of the same line, or itself */
    int next;   /* in the list of its line; 0: none */
} Run;

static void read_keys(DnnDecoder *decoder, DnnKeys *keys) {
    TextRegions *self = (TextRegions *)decoder;
    self->output = dnn_output_read(keys, "output", 0);
    self->cell_threshold = (float)dnn_keys_number(keys, "cell-threshold", 0.3, 0.01, 1);
    self->unclip_ratio = (float)dnn_keys_number(keys, "unclip-ratio", 1.6, 0, 10);
    decoder->suppressed = true;
    decoder->n_classes = 1;
}

static gboolean bind(DnnDecoder *decoder, const DnnGraph *graph, GError **error) {
    TextRegions *self = (TextRegions *)decoder;
    if (!dnn_output_bind(&self->output, graph, error))
        return FALSE;
    if (!dnn_map_of(&self->map, graph, self->output.index, DNN_MAP_AUTO) || self->map.channels != 1)
        return dnn_decoder_reject(decoder, graph, error, "probabilities of 1x1xHxW");
    int piece = self->map.width % PIECE ? self->map.width : PIECE;
    const DnnColumns cells = {self->output.index, 0, piece, 1, piece};
    decoder->selections[decoder->n_selections++] = (DnnSelection){
        self->output.count / piece, cells, self->cell_threshold, {cells}, .n_fields = 1};
    return TRUE;
}

/* Also fills in those parts of the map that have come. */
static GArray *find_runs(const TextRegions *self, const DnnCandidates *pieces, float *map) {
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(Run));
    for (int i = 0, length = pieces->width - 1; i < pieces->count; i++) {
        int first = dnn_candidate_row(pieces, i) * length, y = first / self->map.width;
        const float *values =
            memcpy(map + first, dnn_candidate_fields(pieces, i), length * sizeof *map);
        for (int k = 0, x = first % self->map.width; k < length; k++, x++) {
            if (!(values[k] > self->cell_threshold))
                continue;
            Run *last = runs->len ? &g_array_index(runs, Run, runs->len - 1) : NULL;
            if (last && last->y == y && x - last->to < REACH)
                last->to = x + 1;
            else
                g_array_append_vals(runs, &(Run){y, x, x + 1, (int)runs->len, 0}, 1);
        }
    }
    return runs;
}

static int find_leader(Run *runs, int index) {
    while (runs[index].leader != index)
        index = runs[index].leader = runs[runs[index].leader].leader;
    return index;
}

/* Union-find. Afterwards each line is a list that starts at its own leader. */
static void link_runs(Run *runs, int count) {
    for (int i = 0, near = 0; i < count; i++) {
        while (runs[near].y < runs[i].y - REACH)
            near++;
        for (int j = near; runs[j].y < runs[i].y; j++) {
            if (runs[j].from - runs[i].to >= REACH || runs[i].from - runs[j].to >= REACH)
                continue;
            int a = find_leader(runs, i), b = find_leader(runs, j);
            runs[MAX(a, b)].leader = MIN(a, b);
        }
    }
    for (int i = 0; i < count; i++) {
        Run *leader = &runs[find_leader(runs, i)];
        if (leader != &runs[i]) {
            runs[i].next = leader->next;
            leader->next = i;
        }
    }
}

static DnnTurnedBox box_of_line(const Run *runs, int first) {
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(DnnPoint));
    for (const Run *run = &runs[first]; run; run = run->next ? &runs[run->next] : NULL) {
        float left = (float)run->from, right = (float)run->to, top = (float)run->y;
        const DnnPoint corners[] = {{left, top}, {right, top}, {left, top + 1}, {right, top + 1}};
        g_array_append_vals(points, corners, G_N_ELEMENTS(corners));
    }
    return dnn_turned_box_around((DnnPoint *)points->data, (int)points->len, 0);
}

static float mean_within(const DnnMap *map, const float *values, DnnTurnedBox box) {
    DnnPolygon polygon = dnn_polygon_of(box);
    DnnPixelBox cells =
        dnn_box_round(dnn_box_clip(dnn_polygon_bounds(&polygon), map->width, map->height));
    float c = cosf(box.angle), s = sinf(box.angle), sum = 0, count = 0;
    for (int y = cells.y; y < cells.y + cells.height; y++) {
        for (int x = cells.x; x < cells.x + cells.width; x++) {
            float right = (float)x + 0.5F - box.x, down = (float)y + 0.5F - box.y;
            if (2 * fabsf(right * c + down * s) <= box.width &&
                2 * fabsf(down * c - right * s) <= box.height) {
                sum += dnn_map_at(map, values, x, y, 0);
                count++;
            }
        }
    }
    return sum / count;
}

static DnnTurnedBox unclip(DnnTurnedBox box, float ratio) {
    float growth = box.width * box.height * ratio / (box.width + box.height);
    float width = box.width + growth, height = box.height + growth;
    return height < VERTICAL * width
               ? (DnnTurnedBox){box.x, box.y, width, height, box.angle}
               : (DnnTurnedBox){box.x, box.y, height, width, box.angle + (float)G_PI_2};
}

static void decode(const DnnDecoder *decoder, const DnnCandidates *candidates, float threshold,
                   GPtrArray *objects) {
    const TextRegions *self = (const TextRegions *)decoder;
    g_autofree float *values = g_new0(float, self->output.count);
    g_autoptr(GArray) list = find_runs(self, candidates, values);
    Run *runs = (Run *)list->data;
    link_runs(runs, (int)list->len);
    DnnBox cell = dnn_map_area(&self->map, decoder, (DnnPixelBox){0, 0, 1, 1});
    for (int i = 0; i < (int)list->len && objects->len < MAX_LINES; i++) {
        DnnTurnedBox box = runs[i].leader == i ? box_of_line(runs, i) : (DnnTurnedBox){0};
        if (fminf(box.width, box.height) < LEAST_SIDE)
            continue;
        float confidence = mean_within(&self->map, values, box);
        if (!(confidence >= threshold))
            continue;
        DnnObject *object = dnn_decoder_add(decoder, objects, 0, confidence, (DnnBox){0});
        dnn_object_set_polygon(object, dnn_polygon_of(unclip(box, self->unclip_ratio)));
        dnn_object_transform(object, cell.x1, cell.y1, 0, 0);
    }
}

const DnnDecoderType dnn_text_regions_decoder = {
    .name = "text-regions",
    .size = sizeof(TextRegions),
    .finds_boxes = true,
    .label = "text",
    .read = read_keys,
    .bind = bind,
    .decode = decode,
};
