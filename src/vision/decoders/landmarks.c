/* Keypoints regressed for the one object in a crop, with its presence and its attributes. */
#include "src/vision/decoder.h"
#include "src/vision/labels.h"
#include "src/vision/region.h"

#define MAX_ATTRIBUTES (DNN_MAX_FIELDS - 2)

typedef struct {
    const char *name;
    DnnOutputRef output;
    GPtrArray *labels;
    int count; /* of its probabilities; 1 for the second of two labels */
} Attribute;

typedef struct {
    DnnDecoder base;
    DnnOutputRef points, presence;
    int values_per_point;
    float z_scale;
    Attribute attributes[MAX_ATTRIBUTES];
    int n_attributes;
} Landmarks;

static void read_attribute(Attribute *attribute, DnnKeys *keys) {
    dnn_keys_require(keys, "output");
    dnn_keys_require(keys, "labels");
    attribute->name = dnn_attribute_name_read(keys, "name");
    attribute->output = dnn_output_ref_read(keys, "output", 0);
    attribute->labels = dnn_keys_strings(keys, "labels");
}

static void read_keys(DnnDecoder *decoder, DnnKeys *keys) {
    Landmarks *self = (Landmarks *)decoder;
    self->points = dnn_output_ref_read(keys, "points", 0);
    self->presence = dnn_output_ref_read(keys, "presence", -1);
    self->values_per_point = dnn_keys_int(keys, "values-per-point", 2, 2, 3);
    self->z_scale = (float)dnn_keys_number(keys, "z-scale", 1, -1000, 1000);
    self->n_attributes = dnn_keys_count(keys, "attributes", MAX_ATTRIBUTES);
    for (int i = 0; i < self->n_attributes; i++)
        read_attribute(&self->attributes[i], dnn_keys_element(keys, "attributes", i));
    decoder->box_from_keypoints = true;
}

/* Adds a whole output to the one selection, and returns its length. */
static int add_field(DnnDecoder *decoder, const DnnGraph *graph, int output) {
    DnnSelection *selection = decoder->selections;
    int count = (int)dnn_output_count(graph, output);
    selection->fields[selection->n_fields++] = (DnnColumns){output, 0, 0, 1, count};
    return count;
}

static gboolean bind_attribute(DnnDecoder *decoder, Attribute *attribute, const DnnGraph *graph,
                               GError **error) {
    if (!dnn_output_ref_bind(&attribute->output, graph, error))
        return FALSE;
    attribute->count = add_field(decoder, graph, attribute->output.index);
    return MAX(attribute->count, 2) == (int)attribute->labels->len ||
           dnn_decoder_reject(decoder, graph, error,
                              "a probability for each of the %u labels of %s",
                              attribute->labels->len, attribute->name);
}

static gboolean bind(DnnDecoder *decoder, const DnnGraph *graph, GError **error) {
    Landmarks *self = (Landmarks *)decoder;
    if (!dnn_output_ref_bind(&self->points, graph, error) ||
        !dnn_output_ref_bind(&self->presence, graph, error))
        return FALSE;
    decoder->n_selections = 1;
    decoder->selections[0].rows = 1;
    decoder->n_classes = 1;
    int count = add_field(decoder, graph, self->points.index);
    decoder->n_keypoints = count / self->values_per_point;
    if (count % self->values_per_point != 0 || decoder->n_keypoints > DNN_MAX_KEYPOINTS)
        return dnn_decoder_reject(decoder, graph, error, "up to %d points of %d values each",
                                  DNN_MAX_KEYPOINTS, self->values_per_point);
    if (self->presence.index >= 0 && add_field(decoder, graph, self->presence.index) != 1)
        return dnn_decoder_reject(decoder, graph, error, "one value for the presence");
    for (int i = 0; i < self->n_attributes; i++)
        if (!bind_attribute(decoder, &self->attributes[i], graph, error))
            return FALSE;
    return TRUE;
}

static DnnAttribute decode_attribute(const Attribute *attribute, const float *probabilities) {
    const float pair[2] = {1 - probabilities[0], probabilities[0]};
    const float *p = attribute->count == 1 ? pair : probabilities;
    int best = 0;
    for (int i = 1; i < MAX(attribute->count, 2); i++)
        best = p[i] > p[best] ? i : best;
    return (DnnAttribute){attribute->name, dnn_labels_get(attribute->labels, best), best, p[best]};
}

static void decode(const DnnDecoder *decoder, const DnnCandidates *candidates, float threshold,
                   GPtrArray *objects) {
    const Landmarks *self = (const Landmarks *)decoder;
    const float *v = candidates->records + 1;
    const float *rest = v + (size_t)decoder->n_keypoints * self->values_per_point;
    float presence = self->presence.index >= 0 ? *rest++ : 1;
    if (self->presence.index >= 0 && !(presence > threshold))
        return;

    DnnObject *object = dnn_object_new();
    object->confidence = presence;
    dnn_object_set_skeleton(object, decoder->skeleton);
    for (int i = 0; i < decoder->n_keypoints; i++, v += self->values_per_point)
        object->keypoints[i] = (DnnKeypoint){
            v[0], v[1], self->values_per_point > 2 ? v[2] * self->z_scale : 0, presence};
    for (int i = 0; i < self->n_attributes; rest += self->attributes[i++].count) {
        DnnAttribute attribute = decode_attribute(&self->attributes[i], rest);
        dnn_object_set_attribute(object, &attribute);
    }
    g_ptr_array_add(objects, object);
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
