/* Keypoints regressed for the one object in a crop, with its presence and its attributes. */
#include <math.h>

#include "src/model/decoders/geometry.h"
#include "src/model/decoders/outputs.h"
#include "src/model/decoders/scores.h"
#include "src/model/labels.h"

#define MAX_ATTRIBUTES 16
/* The default for a network without a presence output, whose best point decides in its place. */
#define BEST_POINT_THRESHOLD 0.3f

typedef struct {
    const char *name;
    DnnOutputRef output;
    GPtrArray *labels;
} Attribute;

/* Moves each point to the centre of its heatmap's mass nearby. */
typedef struct {
    DnnOutputRef output;
    DnnMap map;
    int radius;
    float threshold;
} Refinement;

typedef struct {
    DnnDecoder base;
    DnnOutputRef points, presence, box_offsets, world_points;
    DnnActivation activation; /* of the presence */
    DnnPointFormat format;
    DnnTableLayout layout;
    DnnCoordinates coordinates;
    float z_scale;
    Refinement refinement;
    Attribute attributes[MAX_ATTRIBUTES];
    int n_attributes;
} Landmarks;

G_STATIC_ASSERT(MAX_ATTRIBUTES + 5 <= DNN_MAX_SELECTIONS * DNN_MAX_FIELDS);

static void read_attribute(Attribute *attribute, DnnKeys *keys) {
    dnn_keys_require(keys, "output");
    dnn_keys_require(keys, "labels");
    attribute->name = dnn_attribute_name_read(keys, "name");
    attribute->output = dnn_output_read(keys, "output", 0);
    attribute->labels = dnn_keys_strings(keys, "labels");
}

static void read_refinement(Refinement *refinement, DnnKeys *keys) {
    dnn_keys_require(keys, "output");
    refinement->output = dnn_output_read(keys, "output", 0);
    refinement->radius = dnn_keys_int(keys, "radius", 3, 1, 64);
    refinement->threshold = (float)dnn_keys_number(keys, "threshold", 0.5, 0, 1);
}

static void read_keys(DnnDecoder *decoder, DnnKeys *keys) {
    Landmarks *self = (Landmarks *)decoder;
    self->points = dnn_output_read(keys, "points", 0);
    self->presence = dnn_output_read(keys, "presence", -1);
    self->activation = dnn_activation_read(keys);
    self->box_offsets = dnn_output_read(keys, "box-offsets", -1);
    self->world_points = dnn_output_read(keys, "world-points", -1);
    self->format = dnn_point_format_read(keys);
    if (!self->format.count)
        self->format = DNN_POINT_XY;
    self->layout = dnn_table_layout_read(keys);
    self->coordinates = dnn_coordinates_read(keys);
    self->z_scale = (float)dnn_keys_number(keys, "z-scale", 1, -1000, 1000);
    self->refinement.output.index = -1;
    if (dnn_keys_has(keys, "refine"))
        read_refinement(&self->refinement, dnn_keys_object(keys, "refine"));
    self->n_attributes = dnn_keys_count(keys, "attributes", MAX_ATTRIBUTES);
    for (int i = 0; i < self->n_attributes; i++)
        read_attribute(&self->attributes[i], dnn_keys_element(keys, "attributes", i));
}

static gboolean take(DnnOutputRef *ref, DnnDecoder *decoder, const DnnGraph *graph,
                     GError **error) {
    if (!dnn_output_bind(ref, graph, error))
        return FALSE;
    dnn_output_take(ref, decoder);
    return TRUE;
}

static gboolean bind_points(Landmarks *self, const DnnGraph *graph, GError **error) {
    DnnDecoder *decoder = &self->base;
    Refinement *refinement = &self->refinement;
    if (!take(&self->points, decoder, graph, error) ||
        !take(&refinement->output, decoder, graph, error))
        return FALSE;
    int values = self->format.count;
    decoder->n_keypoints = self->points.count / values;
    if (self->points.count % values != 0)
        return dnn_decoder_reject(decoder, graph, error,
                                  "points of %d values each, as its \"point-format\" has", values);
    DnnTable table = dnn_table_of(graph, self->points.index, false);
    if (self->layout == DNN_TABLE_AUTO && table.rows == values && table.width != values)
        self->layout = DNN_TABLE_COLUMNS;
    if (refinement->output.index >= 0 &&
        (!dnn_map_of(&refinement->map, graph, refinement->output.index, DNN_MAP_AUTO) ||
         refinement->map.channels != decoder->n_keypoints))
        return dnn_decoder_reject(decoder, graph, error, "a heatmap for each of %d points",
                                  decoder->n_keypoints);
    return TRUE;
}

static gboolean bind_attribute(DnnDecoder *decoder, Attribute *attribute, const DnnGraph *graph,
                               GError **error) {
    return take(&attribute->output, decoder, graph, error) &&
           (MAX(attribute->output.count, 2) == (int)attribute->labels->len ||
            dnn_decoder_reject(decoder, graph, error,
                               "a probability for each of the %u labels of %s",
                               attribute->labels->len, attribute->name));
}

static gboolean bind(DnnDecoder *decoder, const DnnGraph *graph, GError **error) {
    Landmarks *self = (Landmarks *)decoder;
    if (!bind_points(self, graph, error) || !take(&self->presence, decoder, graph, error) ||
        !take(&self->box_offsets, decoder, graph, error) ||
        !take(&self->world_points, decoder, graph, error))
        return FALSE;
    if (self->world_points.count && self->world_points.count != 3 * decoder->n_keypoints)
        return dnn_decoder_reject(decoder, graph, error, "x, y and z of %d world points",
                                  decoder->n_keypoints);
    if (self->presence.count > 2)
        return dnn_decoder_reject(decoder, graph, error, "one or two values for the presence");
    if (self->box_offsets.count && self->box_offsets.count != DNN_BOX_VALUES)
        return dnn_decoder_reject(decoder, graph, error, "four values for the box's offsets");
    decoder->box_origin = self->box_offsets.count ? DNN_BOX_DECODED : DNN_BOX_OF_KEYPOINTS;
    decoder->n_classes = 1;
    if (!self->presence.count)
        decoder->default_threshold = BEST_POINT_THRESHOLD;
    for (int i = 0; i < self->n_attributes; i++)
        if (!bind_attribute(decoder, &self->attributes[i], graph, error))
            return FALSE;
    return TRUE;
}

static DnnAttribute decode_attribute(const Attribute *attribute, const float *probabilities) {
    const float pair[2] = {1 - probabilities[0], probabilities[0]};
    const float *p = attribute->output.count == 1 ? pair : probabilities;
    int best = dnn_best_of(p, MAX(attribute->output.count, 2));
    return (DnnAttribute){attribute->name, dnn_labels_get(attribute->labels, best), best, p[best]};
}

/* In these heatmaps a cell stands for its top left corner, and holds a logit. */
static void refine(const Landmarks *self, const float *heat, int channel, DnnKeypoint *point) {
    const DnnMap *map = &self->refinement.map;
    DnnBox cell = dnn_map_area(map, &self->base, (DnnPixelBox){0, 0, 1, 1});
    float column = point->x / cell.x1, row = point->y / cell.y1;
    if (!(column > -1 && column < (float)map->width && row > -1 && row < (float)map->height))
        return;
    int radius = self->refinement.radius;
    float sum = 0, sum_x = 0, sum_y = 0, most = 0;
    for (int y = MAX((int)row - radius, 0); y <= MIN((int)row + radius, map->height - 1); y++) {
        for (int x = MAX((int)column - radius, 0); x <= MIN((int)column + radius, map->width - 1);
             x++) {
            float weight = dnn_sigmoid(dnn_map_at(map, heat, x, y, channel));
            most = fmaxf(most, weight);
            sum += weight;
            sum_x += weight * (float)x;
            sum_y += weight * (float)y;
        }
    }
    if (most >= self->refinement.threshold && sum > 0) {
        point->x = sum_x / sum * cell.x1;
        point->y = sum_y / sum * cell.y1;
    }
}

static void decode_points(const Landmarks *self, const float *values, DnnObject *object) {
    size_t count = self->base.n_keypoints;
    bool planar = self->layout == DNN_TABLE_COLUMNS;
    for (size_t i = 0; i < count; i++) {
        DnnKeypoint *point = &object->keypoints[i];
        *point = dnn_point_decode(&self->format, values + i * (planar ? 1 : self->format.count),
                                  planar ? count : 1, object->confidence);
        point->z *= self->z_scale;
    }
}

static DnnBox decode_box(const DnnDecoder *decoder, const float *offsets) {
    float width = (float)decoder->width, height = (float)decoder->height;
    return (DnnBox){offsets[0] * width, offsets[1] * height, (1 + offsets[2]) * width,
                    (1 + offsets[3]) * height};
}

static float decode_presence(const Landmarks *self, const DnnCandidates *candidates) {
    int count = self->presence.count;
    float probabilities[2];
    if (!count)
        return 1;
    dnn_activate(self->activation, dnn_output_values(&self->presence, candidates), probabilities,
                 count);
    return probabilities[count - 1];
}

static bool has_point_from(const DnnDecoder *decoder, const DnnObject *object, float threshold) {
    for (int i = 0; i < decoder->n_keypoints; i++)
        if (object->keypoints[i].confidence >= threshold)
            return true;
    return false;
}

static void decode(const DnnDecoder *decoder, const DnnCandidates *candidates, float threshold,
                   GPtrArray *objects) {
    const Landmarks *self = (const Landmarks *)decoder;
    float presence = decode_presence(self, candidates);
    if (!(presence >= threshold))
        return;

    DnnObject *object = dnn_decoder_add(decoder, objects, 0, presence, (DnnBox){0});
    decode_points(self, dnn_output_values(&self->points, candidates), object);
    if (!self->presence.count && !has_point_from(decoder, object, threshold)) {
        g_ptr_array_remove(objects, object);
        return;
    }
    dnn_coordinates_settle(self->coordinates, decoder, objects);
    for (int i = 0; i < self->refinement.map.channels; i++)
        refine(self, dnn_output_values(&self->refinement.output, candidates), i,
               &object->keypoints[i]);
    if (self->box_offsets.count)
        object->box = decode_box(decoder, dnn_output_values(&self->box_offsets, candidates));
    if (self->world_points.count)
        dnn_object_take_payload(object, DNN_PAYLOAD_WORLD_KEYPOINTS,
                                g_bytes_new(dnn_output_values(&self->world_points, candidates),
                                            self->world_points.count * sizeof(float)));
    for (const Attribute *a = self->attributes; a < self->attributes + self->n_attributes; a++) {
        DnnAttribute attribute = decode_attribute(a, dnn_output_values(&a->output, candidates));
        dnn_object_set_attribute(object, &attribute);
    }
}

static void clear(DnnDecoder *decoder) {
    Landmarks *self = (Landmarks *)decoder;
    for (int i = 0; i < self->n_attributes; i++)
        g_clear_pointer(&self->attributes[i].labels, g_ptr_array_unref);
}

const DnnDecoderType dnn_landmarks_decoder = {
    .name = "landmarks",
    .size = sizeof(Landmarks),
    .read = read_keys,
    .bind = bind,
    .decode = decode,
    .clear = clear,
};
