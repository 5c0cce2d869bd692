#include "src/results/payload.h"

#include <math.h>

const DnnPayloadType dnn_payload_types[DNN_N_PAYLOADS] = {
    [DNN_PAYLOAD_TEXT] = {"text", DNN_FORM_TEXT},
    [DNN_PAYLOAD_EMBEDDING] = {"embedding", DNN_FORM_NUMBERS},
    [DNN_PAYLOAD_POLYGON] = {"polygon", DNN_FORM_POINTS},
    [DNN_PAYLOAD_DEPTH] = {"depth", DNN_FORM_NUMBER},
    [DNN_PAYLOAD_WORLD_KEYPOINTS] = {"world_keypoints", DNN_FORM_VECTORS},
    [DNN_PAYLOAD_DEPTH_MAP] = {NULL, DNN_FORM_NUMBERS},
    [DNN_PAYLOAD_DEPTH_MAP_AREA] = {NULL, DNN_FORM_POINTS},
};

/* The rotation or reflection that is nearest to the map. */
static void keep_turn(const float m[2][3], float turn[2][3]) {
    float sign = m[0][0] * m[1][1] < m[0][1] * m[1][0] ? -1 : 1;
    float angle = atan2f(m[1][0] - sign * m[0][1], m[0][0] + sign * m[1][1]);
    turn[0][0] = cosf(angle);
    turn[1][0] = sinf(angle);
    turn[0][1] = -sign * turn[1][0];
    turn[1][1] = sign * turn[0][0];
    turn[0][2] = turn[1][2] = 0;
}

GBytes *dnn_payload_warp(DnnPayloadKind kind, GBytes *payload, const float matrix[2][3]) {
    DnnPayloadForm form = dnn_payload_types[kind].form;
    if (form != DNN_FORM_POINTS && form != DNN_FORM_VECTORS)
        return g_bytes_ref(payload);
    float turn[2][3];
    keep_turn(matrix, turn);
    gsize size = g_bytes_get_size(payload), step = form == DNN_FORM_POINTS ? 2 : 3;
    float *values = g_memdup2(g_bytes_get_data(payload, NULL), size);
    for (float *v = values; v < values + size / sizeof *v; v += step) {
        DnnPoint moved =
            dnn_point_warp((DnnPoint){v[0], v[1]}, form == DNN_FORM_POINTS ? matrix : turn);
        v[0] = moved.x;
        v[1] = moved.y;
    }
    return g_bytes_new_take(values, size);
}

GBytes *dnn_embedding_new(const float *values, int count) {
    double squares = 0;
    for (int i = 0; i < count; i++)
        squares += (double)values[i] * values[i];
    if (!(squares > 0 && isfinite(squares)))
        return NULL;
    float *unit = g_new(float, count);
    for (int i = 0; i < count; i++)
        unit[i] = (float)(values[i] / sqrt(squares));
    return g_bytes_new_take(unit, count * sizeof *unit);
}
