/* The layers that SSD adds to Caffe. */
#include "src/import/caffe/caffe.h"

#include <math.h>

/* Suppression compares each candidate with every result. */
#define MAX_DETECTIONS 4096
#define MAX_PRIOR_SIZES 64

typedef struct {
    float size[2]; /* width and height, in pixels */
} Extent;

static DnnTensor *read_permute(DnnCaffeLayer *layer) {
    const DnnTensor *list = dnn_caffe_list(layer, "order");
    int rank = layer->in[0]->shape.rank, order[DNN_MAX_RANK] = {0};
    unsigned listed = dnn_lower_axes(layer->b, list, rank);
    /* The axes that are not listed follow in their own order. */
    for (int i = 0, next = 0; i < rank; i++) {
        while (listed >> next & 1)
            next++;
        order[i] = i < dnn_list_length(list) ? dnn_list_int(list, i, 0) : next++;
    }
    return dnn_build_transpose(layer->b, layer->in[0], order);
}

static DnnTensor *read_normalize(DnnCaffeLayer *layer) {
    DnnBuilder *b = layer->b;
    DnnTensor *x = layer->in[0];
    unsigned axes = dnn_caffe_int(layer, "across_spatial", 1) ? dnn_lower_axes_from(x, 1) : 1u << 1;
    DnnShape shape = {1, {dnn_caffe_int(layer, "channel_shared", 1) ? 1 : x->shape.dims[1]}};
    DnnTensor *sum = dnn_lower_reduce(b, DNN_LOWER_SUM_OF_SQUARES, x, axes, true);
    sum = dnn_build_affine(b, sum, 1, dnn_caffe_float(layer, "eps", 1e-10f));
    x = dnn_build_binary(b, DNN_BINARY_DIV, x, dnn_build_unary(b, DNN_UNARY_SQRT, sum));
    return dnn_lower_scale_channels(b, x, dnn_caffe_blob(layer, 0, shape), NULL);
}

/* The aspect ratios other than 1, each once, and with `flip` each followed by its inverse. */
static int read_ratios(DnnCaffeLayer *layer, const DnnTensor *listed, float *ratios) {
    int count = 0, flips = dnn_caffe_int(layer, "flip", 1);
    for (int i = 0; i < dnn_list_length(listed); i++) {
        float ratio = listed->data[i];
        bool is_new = fabsf(ratio - 1) >= 1e-6f;
        for (int j = 0; j < count; j++)
            is_new = is_new && fabsf(ratio - ratios[j]) >= 1e-6f;
        if (is_new)
            ratios[count++] = ratio;
        if (is_new && flips)
            ratios[count++] = 1 / ratio;
    }
    return count;
}

static void add_extent(GArray *extents, float side, float ratio) {
    Extent extent = {{side * sqrtf(ratio), side / sqrtf(ratio)}};
    g_array_append_val(extents, extent);
}

/* The boxes around one cell. */
static GArray *read_extents(DnnCaffeLayer *layer) {
    const DnnTensor *least = dnn_caffe_list(layer, "min_size"),
                    *most = dnn_caffe_list(layer, "max_size");
    const DnnTensor *listed = dnn_caffe_list(layer, "aspect_ratio");
    GArray *extents = g_array_new(FALSE, FALSE, sizeof(Extent));
    if (!least || MAX(dnn_list_length(least), dnn_list_length(listed)) > MAX_PRIOR_SIZES) {
        dnn_build_fail(layer->b, DNN_ERROR_UNSUPPORTED,
                       "no min_size, or more than %d sizes or ratios", MAX_PRIOR_SIZES);
        return extents;
    }
    float ratios[2 * MAX_PRIOR_SIZES];
    int n_ratios = read_ratios(layer, listed, ratios);
    if (most)
        dnn_build_check_length(layer->b, most, dnn_list_length(least), "max_size");
    for (int i = 0; i < dnn_list_length(least); i++) {
        add_extent(extents, least->data[i], 1);
        if (most)
            add_extent(extents, sqrtf(least->data[i] * dnn_list_float(most, i, 0)), 1);
        for (int j = 0; j < n_ratios; j++)
            add_extent(extents, least->data[i], ratios[j]);
    }
    return extents;
}

/* [1, 2, 4 * priors]: the corners as fractions of the image, then their variances. */
static DnnTensor *read_prior_box(DnnCaffeLayer *layer) {
    DnnBuilder *b = layer->b;
    g_autoptr(GArray) extents = read_extents(layer);
    const DnnTensor *variances = dnn_caffe_list(layer, "variance");
    float offset = dnn_caffe_float(layer, "offset", 0.5f), image[2], step[2];
    int cells[2];
    bool clips = dnn_caffe_int(layer, "clip", 0);
    dnn_build_check_rank(b, layer->in[0], 4, "the feature map");
    dnn_build_check_rank(b, layer->in[1], 4, "the image");
    for (int axis = 0; axis < 2; axis++) {
        cells[axis] = layer->in[0]->shape.dims[3 - axis];
        image[axis] = dnn_caffe_float(
            layer, axis ? "img_h" : "img_w",
            dnn_caffe_float(layer, "img_size", (float)layer->in[1]->shape.dims[3 - axis]));
        step[axis] =
            dnn_caffe_float(layer, axis ? "step_h" : "step_w",
                            dnn_caffe_float(layer, "step", image[axis] / (float)cells[axis]));
    }

    int count = dnn_build_size(b, (gint64)cells[0] * cells[1] * extents->len * 4);
    DnnTensor *priors = dnn_build_constant(b, &(DnnShape){3, {1, 2, count}}, NULL);
    for (int i = 0; i < count && !b->error; i++) {
        int axis = i % 2, cell = i / 4 / (int)extents->len;
        int position = axis ? cell / cells[0] : cell % cells[0];
        float half = g_array_index(extents, Extent, i / 4 % extents->len).size[axis] / 2;
        float corner =
            (((float)position + offset) * step[axis] + (i % 4 < 2 ? -half : half)) / image[axis];
        priors->data[i] = clips ? CLAMP(corner, 0, 1) : corner;
        priors->data[count + i] =
            dnn_list_float(variances, i % 4, dnn_list_float(variances, 0, 0.1f));
    }
    return priors;
}

typedef enum { CODE_CORNER = 1, CODE_CENTER_SIZE, CODE_CORNER_SIZE } Code;

/* Offsets and priors are [n, 4]. */
static DnnTensor *decode_boxes(DnnBuilder *b, Code code, DnnTensor *offsets, DnnTensor *priors) {
    DnnTensor *low = dnn_lower_take(b, priors, 1, 0, 2);
    DnnTensor *size = dnn_build_binary(b, DNN_BINARY_SUB, dnn_lower_take(b, priors, 1, 2, 2), low);
    if (code == CODE_CORNER_SIZE)
        offsets = dnn_build_binary(b, DNN_BINARY_MUL, offsets,
                                   dnn_lower_concat(b, 1, (DnnTensor *[]){size, size}, 2));
    if (code != CODE_CENTER_SIZE)
        return dnn_build_binary(b, DNN_BINARY_ADD, offsets, priors);

    DnnTensor *half = dnn_build_affine(b, size, 0.5f, 0);
    DnnTensor *centre =
        dnn_build_binary(b, DNN_BINARY_MUL, dnn_lower_take(b, offsets, 1, 0, 2), size);
    centre =
        dnn_build_binary(b, DNN_BINARY_ADD, centre, dnn_build_binary(b, DNN_BINARY_ADD, low, half));
    half = dnn_build_binary(b, DNN_BINARY_MUL,
                            dnn_build_unary(b, DNN_UNARY_EXP, dnn_lower_take(b, offsets, 1, 2, 2)),
                            half);
    DnnTensor *corners[] = {dnn_build_binary(b, DNN_BINARY_SUB, centre, half),
                            dnn_build_binary(b, DNN_BINARY_ADD, centre, half)};
    return dnn_lower_concat(b, 1, corners, 2);
}

static DnnTensor *read_boxes(DnnCaffeLayer *layer) {
    static const char *const codes[] = {"", "CORNER", "CENTER_SIZE", "CORNER_SIZE", NULL};
    DnnBuilder *b = layer->b;
    DnnTensor *offsets = dnn_lower_reshape(b, layer->in[0], (DnnShape){2, {-1, 4}});
    DnnTensor *both =
        dnn_build_reshape(b, layer->in[2], &(DnnShape){3, {2, offsets->shape.dims[0], 4}});
    DnnTensor *priors = dnn_lower_squeeze(b, dnn_lower_take(b, both, 0, 0, 1), 1);
    if (!dnn_caffe_int(layer, "variance_encoded_in_target", 0))
        offsets = dnn_build_binary(b, DNN_BINARY_MUL, offsets,
                                   dnn_lower_squeeze(b, dnn_lower_take(b, both, 0, 1, 1), 1));
    DnnTensor *boxes = decode_boxes(
        b, dnn_field_choice(b, layer->params, "code_type", codes, CODE_CORNER), offsets, priors);
    return dnn_caffe_int(layer, "clip", 0) ? dnn_build_clamp(b, boxes, 0, 1) : boxes;
}

static DnnTensor *read_detection_output(DnnCaffeLayer *layer) {
    DnnBuilder *b = layer->b;
    const DnnField *nms = dnn_field_first(layer->params, "nms_param");
    dnn_caffe_require(layer, layer->params, "share_location", 1);
    dnn_caffe_require(layer, nms, "eta", 1);
    if (layer->in[0]->shape.dims[0] != 1 || layer->n_inputs > 3)
        return dnn_build_fail(b, DNN_ERROR_UNSUPPORTED, "a batch, or more than 3 bottoms");

    DnnTensor *boxes = read_boxes(layer);
    int n_boxes = boxes->shape.dims[0], n_classes = dnn_caffe_int(layer, "num_classes", 0);
    DnnTensor *scores = dnn_build_reshape(b, layer->in[1], &(DnnShape){2, {n_boxes, n_classes}});
    int ranked = dnn_field_int(b, nms, "top_k", -1), kept = dnn_caffe_int(layer, "keep_top_k", -1);
    ranked = ranked < 0 ? n_boxes : MIN(ranked, n_boxes);
    gint64 count = kept < 0 ? (gint64)ranked * n_classes : kept;
    if (count > MAX_DETECTIONS)
        return dnn_build_fail(b, DNN_ERROR_UNSUPPORTED, "no keep_top_k up to %d", MAX_DETECTIONS);
    DnnParams params = {
        .suppress = {.count = (int)MAX(count, 0),
                     .background = dnn_caffe_int(layer, "background_label_id", 0),
                     .threshold = dnn_caffe_float(layer, "confidence_threshold", -INFINITY),
                     .iou_threshold = dnn_field_float(b, nms, "nms_threshold", 0.3f)}};
    DnnTensor *inputs[] = {boxes, scores, dnn_lower_top_k(b, scores, 0, ranked, true)};
    return dnn_lower_reshape(b, dnn_build_node(b, DNN_OP_SUPPRESS, &params, inputs, 3),
                             (DnnShape){4, {1, 1, -1, DNN_DETECTION_FIELDS}});
}

const DnnCaffeKind dnn_caffe_ssd_layers[] = {
    {"DetectionOutput", 3, "detection_output_param", .read = read_detection_output},
    {"Normalize", 1, "norm_param", .read = read_normalize},
    {"Permute", 1, "permute_param", .read = read_permute},
    {"PriorBox", 2, "prior_box_param", .read = read_prior_box},
    {0},
};
