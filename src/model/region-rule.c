#include "src/model/region-rule.h"

static void read_points(DnnPointList *list, DnnKeys *keys, const char *key) {
    list->count =
        dnn_keys_ints(keys, key, list->indices, 1, DNN_MAX_LISTED_POINTS, 0, DNN_MAX_KEYPOINTS - 1);
}

static void read_line(DnnKeys *keys, DnnPointList *from, DnnPointList *to) {
    dnn_keys_require(keys, "from");
    dnn_keys_require(keys, "to");
    read_points(from, keys, "from");
    read_points(to, keys, "to");
}

void dnn_region_rule_read(DnnRegionRule *rule, DnnKeys *keys) {
    if (dnn_keys_has(keys, "upright"))
        read_line(dnn_keys_object(keys, "upright"), &rule->from, &rule->to);
    rule->level = dnn_keys_has(keys, "level");
    if (rule->level && rule->from.count)
        dnn_keys_fail(keys, "level", "and \"upright\" exclude each other");
    if (rule->level)
        read_line(dnn_keys_object(keys, "level"), &rule->from, &rule->to);
    if (dnn_keys_has(keys, "radius"))
        read_line(dnn_keys_object(keys, "radius"), &rule->center, &rule->edge);
    read_points(&rule->points, keys, "points");
    if (rule->points.count && rule->center.count)
        dnn_keys_fail(keys, "radius", "and \"points\" exclude each other");
    dnn_keys_floats(keys, "shift", rule->shift, 2, 2);
    rule->scale = (float)dnn_keys_number(keys, "scale", 1, 0.01, 100);
    rule->square = dnn_keys_bool(keys, "square", false);
}

int dnn_region_rule_points_needed(const DnnRegionRule *rule) {
    const DnnPointList *lists[] = {&rule->from, &rule->to, &rule->points, &rule->center,
                                   &rule->edge};
    int needed = 0;
    for (size_t l = 0; l < G_N_ELEMENTS(lists); l++)
        for (int i = 0; i < lists[l]->count; i++)
            needed = MAX(needed, lists[l]->indices[i] + 1);
    return needed;
}

DnnRegionRule dnn_region_rule_for(const DnnRegionRule *rule, const DnnObject *object) {
    if (dnn_region_rule_points_needed(rule) <= (object->skeleton ? object->skeleton->n_points : 0))
        return *rule;
    return (DnnRegionRule){
        .shift = {rule->shift[0], rule->shift[1]}, .scale = rule->scale, .square = rule->square};
}
