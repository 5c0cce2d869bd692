#include "src/model/templates.h"

#include <math.h>

#include "src/model/decoder.h"
#include "src/model/region-rule.h"

#define MAX_PAIRS 256
#define MAX_TEMPLATES 1024
#define LEAST_COSINE 0.6F /* between a direction and its template's: 53 degrees */

typedef struct {
    int count;
    float points[MAX_PAIRS][2];
} Pairs;

typedef struct {
    const char *label;
    int label_id, n_points;
    float distances[MAX_PAIRS]; /* NaN for a pair with a point that is ignored */
    int line[2];                /* two keypoints; the same if any direction will do */
    DnnPoint direction;
} Template;

struct DnnTemplates {
    const char *name;
    Pairs unit, pairs;
    float tolerance;
    int n_needed; /* keypoints */
    GArray *list; /* Template */
};

static float distance(const DnnKeypoint *points, const float pair[2], float aspect) {
    const DnnKeypoint *a = &points[(int)pair[0]], *b = &points[(int)pair[1]];
    return hypotf(hypotf(a->x - b->x, a->z - b->z) * aspect, a->y - b->y);
}

/* Returns false if the points have no size. */
static bool measure(const DnnTemplates *self, const DnnKeypoint *points, float aspect,
                    float *distances) {
    float unit = 0;
    for (int i = 0; i < self->unit.count; i++)
        unit += distance(points, self->unit.points[i], aspect) / (float)self->unit.count;
    for (int i = 0; i < self->pairs.count; i++)
        distances[i] = distance(points, self->pairs.points[i], aspect) / unit;
    return unit > 0;
}

/* Left and right are the same, as in a mirror. */
static DnnPoint direction_of(const DnnKeypoint *points, const int line[2], float aspect) {
    float x = (points[line[1]].x - points[line[0]].x) * aspect,
          y = points[line[1]].y - points[line[0]].y;
    return (DnnPoint){fabsf(x) / hypotf(x, y), y / hypotf(x, y)};
}

static void read_pairs(DnnTemplates *self, Pairs *pairs, DnnKeys *keys, const char *key) {
    dnn_keys_require(keys, key);
    pairs->count =
        dnn_keys_points(keys, key, pairs->points[0], 1, MAX_PAIRS, 0, DNN_MAX_KEYPOINTS - 1);
    for (int i = 0; i < 2 * pairs->count; i++) {
        float point = pairs->points[i / 2][i % 2];
        if (point != floorf(point))
            dnn_keys_fail(keys, key, "holds %g; expected the numbers of keypoints", point);
        self->n_needed = MAX(self->n_needed, (int)point + 1);
    }
}

static int read_points(DnnKeypoint *points, DnnKeys *keys) {
    float x[DNN_MAX_KEYPOINTS] = {0}, y[DNN_MAX_KEYPOINTS] = {0}, z[DNN_MAX_KEYPOINTS] = {0};
    dnn_keys_require(keys, "x");
    dnn_keys_require(keys, "y");
    int count = dnn_keys_floats(keys, "x", x, 2, DNN_MAX_KEYPOINTS);
    dnn_keys_floats(keys, "y", y, count, count);
    dnn_keys_floats(keys, "z", z, count, count);
    for (int i = 0; i < DNN_MAX_KEYPOINTS; i++)
        points[i] = (DnnKeypoint){x[i], y[i], z[i], 1};
    return count;
}

/* Labels are numbered from 1 as they first appear. */
static int number_label(const DnnTemplates *self, const char *label) {
    int last = 0;
    for (guint i = 0; i < self->list->len; i++) {
        const Template *other = &g_array_index(self->list, Template, i);
        if (other->label == label)
            return other->label_id;
        last = MAX(last, other->label_id);
    }
    return label == g_intern_static_string("none") ? 0 : last + 1;
}

static void read_template(DnnTemplates *self, DnnKeys *keys) {
    DnnKeypoint points[DNN_MAX_KEYPOINTS];
    dnn_keys_require(keys, "label");
    Template template = {.label = g_intern_string(dnn_keys_string(keys, "label", "")),
                         .n_points = read_points(points, keys)};
    template.label_id = number_label(self, template.label);
    if (!measure(self, points, 1, template.distances))
        dnn_keys_fail(keys, "x", "and \"y\" put the points of \"unit\" in one place");
    int ignored[DNN_MAX_LISTED_POINTS], last = MAX(template.n_points - 1, 0);
    int n_ignored = dnn_keys_ints(keys, "ignore", ignored, 1, DNN_MAX_LISTED_POINTS, 0, last);
    for (int k = 0; k < n_ignored; k++)
        for (int i = 0; i < self->pairs.count; i++)
            if ((int)self->pairs.points[i][0] == ignored[k] ||
                (int)self->pairs.points[i][1] == ignored[k])
                template.distances[i] = NAN;
    dnn_keys_ints(keys, "direction", template.line, 2, 2, 0, last);
    template.direction = direction_of(points, template.line, 1);
    g_array_append_val(self->list, template);
}

DnnTemplates *dnn_templates_read(DnnKeys *keys) {
    DnnTemplates *self = g_new0(DnnTemplates, 1);
    self->list = g_array_new(FALSE, FALSE, sizeof(Template));
    self->name = dnn_attribute_name_read(keys, "name");
    self->tolerance = (float)dnn_keys_number(keys, "tolerance", 0.3, 0.001, 100);
    read_pairs(self, &self->unit, keys, "unit");
    read_pairs(self, &self->pairs, keys, "distances");
    dnn_keys_require(keys, "templates");
    for (int i = 0, count = dnn_keys_count(keys, "templates", MAX_TEMPLATES); i < count; i++)
        read_template(self, dnn_keys_element(keys, "templates", i));
    return self;
}

void dnn_templates_free(DnnTemplates *templates) {
    g_array_unref(templates->list);
    g_free(templates);
}

gboolean dnn_templates_check(const DnnTemplates *templates, int n_keypoints, GError **error) {
    for (guint i = 0; i < templates->list->len; i++) {
        const Template *template = &g_array_index(templates->list, Template, i);
        if (template->n_points < templates->n_needed || template->n_points > n_keypoints)
            return dnn_fail(error, DNN_ERROR_INVALID,
                            "the template \"%s\" has %d points, but \"gestures\" compares %d and "
                            "the network gives %d",
                            template->label, template->n_points, templates->n_needed, n_keypoints);
    }
    return TRUE;
}

/* The largest difference, so that one wrong finger is not averaged away. */
static float difference(const DnnTemplates *self, const Template *template,
                        const float *distances) {
    float largest = 0;
    for (int i = 0; i < self->pairs.count; i++)
        largest = fmaxf(largest, fabsf(distances[i] - template->distances[i]));
    return largest;
}

static bool points_alike(const Template *template, const DnnObject *object, float aspect) {
    DnnPoint seen = direction_of(object->keypoints, template->line, aspect);
    return template->line[0] == template->line[1] ||
           seen.x * template->direction.x + seen.y * template->direction.y >= LEAST_COSINE;
}

void dnn_templates_apply(const DnnTemplates *templates, DnnObject *object, float aspect) {
    DnnAttribute best = {templates->name, g_intern_static_string("none"), 0, 1};
    float distances[MAX_PAIRS], least = templates->tolerance;
    bool has_size = measure(templates, object->keypoints, aspect, distances);
    for (guint i = 0; has_size && i < templates->list->len; i++) {
        const Template *template = &g_array_index(templates->list, Template, i);
        float apart = difference(templates, template, distances);
        if (apart < least && points_alike(template, object, aspect)) {
            least = apart;
            best = (DnnAttribute){best.name, template->label, template->label_id,
                                  1 - apart / templates->tolerance / 2};
        }
    }
    dnn_object_set_attribute(object, &best);
}
