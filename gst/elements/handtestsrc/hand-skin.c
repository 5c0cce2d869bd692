/* The hand is a smooth union of tapered capsules. The distance to its outline gives the edge, and
 * the round profile over that distance gives the relief that catches the light. */
#include "gst/elements/handtestsrc/hand-skin.h"

#include <math.h>

#define FAR_OUTSIDE 1.0F

typedef struct {
    float distance; /* to the outline; negative inside */
    float radius;   /* of the limb here */
    float height;
} Cell;

typedef struct {
    const cairo_matrix_t *turn;
    DnnBox extent;
    int width, height;
    float resolution;
    Cell *cells;
} Field;

typedef struct {
    DnnPoint from, to;
    float from_radius, to_radius;
    float blend; /* the distance over which it melts into the limbs added before it */
} Limb;

static const float finger_radii[DNN_HAND_FINGERS][DNN_FINGER_JOINTS] = {
    {0.095F, 0.066F, 0.055F, 0.045F}, {0.058F, 0.050F, 0.043F, 0.037F},
    {0.058F, 0.051F, 0.044F, 0.038F}, {0.055F, 0.048F, 0.041F, 0.036F},
    {0.050F, 0.042F, 0.037F, 0.032F},
};

static float mix(float a, float b, float share) {
    return a + (b - a) * share;
}

static float saturate(float value) {
    return CLAMP(value, 0, 1);
}

static DnnPoint between(DnnPoint a, DnnPoint b, float share) {
    return (DnnPoint){mix(a.x, b.x, share), mix(a.y, b.y, share)};
}

static DnnPoint turned(const cairo_matrix_t *turn, DnnPoint point) {
    return (DnnPoint){(float)(turn->xx * point.x + turn->xy * point.y),
                      (float)(turn->yx * point.x + turn->yy * point.y)};
}

static int cell_at(const Field *field, float offset, int size) {
    return CLAMP((int)(offset * field->resolution), 0, size - 1);
}

static void melt(Cell *cell, float distance, float radius, float blend) {
    float share = saturate(0.5F + 0.5F * (cell->distance - distance) / blend);
    cell->distance = mix(cell->distance, distance, share) - blend * share * (1 - share);
    cell->radius = mix(cell->radius, radius, share);
}

static void add_limb(Field *field, Limb limb) {
    limb.from = turned(field->turn, limb.from);
    limb.to = turned(field->turn, limb.to);
    DnnBox extent = field->extent;
    float step = 1 / field->resolution;
    float reach = MAX(limb.from_radius, limb.to_radius) + limb.blend + 0.03F + step;
    int left = cell_at(field, MIN(limb.from.x, limb.to.x) - reach - extent.x0, field->width);
    int right = cell_at(field, MAX(limb.from.x, limb.to.x) + reach - extent.x0, field->width);
    int top = cell_at(field, MIN(limb.from.y, limb.to.y) - reach - extent.y0, field->height);
    int bottom = cell_at(field, MAX(limb.from.y, limb.to.y) + reach - extent.y0, field->height);
    DnnPoint axis = {limb.to.x - limb.from.x, limb.to.y - limb.from.y};
    float inverse_square = 1 / (axis.x * axis.x + axis.y * axis.y);
    for (int row = top; row <= bottom; row++) {
        float y = extent.y0 + ((float)row + 0.5F) * step - limb.from.y;
        for (int column = left; column <= right; column++) {
            float x = extent.x0 + ((float)column + 0.5F) * step - limb.from.x;
            float along = saturate((x * axis.x + y * axis.y) * inverse_square);
            float dx = x - along * axis.x;
            float dy = y - along * axis.y;
            float radius = mix(limb.from_radius, limb.to_radius, along);
            melt(&field->cells[row * field->width + column], sqrtf(dx * dx + dy * dy) - radius,
                 radius, limb.blend);
        }
    }
}

static void add_hand(Field *field, const DnnHandPose *pose, float arm_length) {
    add_limb(field, (Limb){{0, -0.04F}, {0, 0.2F}, 0.125F, 0.14F, 0.01F});
    add_limb(field, (Limb){{0, 0.2F}, {0, 0.25F + arm_length}, 0.14F, 0.14F, 0.001F});
    for (int f = 1; f < DNN_HAND_FINGERS; f++) {
        DnnPoint knuckle = dnn_hand_finger(pose, f)[0];
        DnnPoint root = {knuckle.x * 0.42F, -0.12F};
        add_limb(field, (Limb){root, knuckle, 0.08F, finger_radii[f][0], 0.05F});
    }
    const DnnPoint *thumb = dnn_hand_finger(pose, 0);
    DnnPoint web = between(pose->joints[0], dnn_hand_finger(pose, 1)[0], 0.62F);
    add_limb(field, (Limb){between(thumb[0], thumb[1], 0.7F), web, 0.05F, 0.06F, 0.05F});
    for (int f = 0; f < DNN_HAND_FINGERS; f++) {
        const DnnPoint *joint = dnn_hand_finger(pose, f);
        const float *radius = finger_radii[f];
        for (int b = 0; b < DNN_FINGER_JOINTS - 1; b++) {
            float blend = b ? 0.004F : f ? 0.022F : 0.05F;
            add_limb(field, (Limb){joint[b], joint[b + 1], radius[b], radius[b + 1], blend});
        }
    }
}

static void raise_relief(Field *field) {
    for (int i = 0; i < field->width * field->height; i++) {
        Cell *cell = &field->cells[i];
        float depth = MIN(-cell->distance, cell->radius);
        cell->height = depth > 0 ? sqrtf(depth * (2 * cell->radius - depth)) : 0;
    }
}

static guint32 shade(const Field *field, const Cell *cell) {
    float cover = saturate(0.5F - cell->distance * field->resolution);
    if (cover == 0)
        return 0;
    float slope_x = (cell[1].height - cell[-1].height) * field->resolution * 0.4F;
    float slope_y =
        (cell[field->width].height - cell[-field->width].height) * field->resolution * 0.4F;
    float facing = 1 / sqrtf(1 + slope_x * slope_x + slope_y * slope_y);
    float light = saturate((0.42F * slope_x + 0.36F * slope_y + 0.83F) * facing);
    /* Shadows on skin are red, because that light gets furthest under it. */
    guint32 red = (guint32)(mix(98, 205, light) * cover);
    guint32 green = (guint32)(mix(56, 152, light) * cover);
    guint32 blue = (guint32)(mix(40, 119, light) * cover);
    return (guint32)(255 * cover) << 24 | red << 16 | green << 8 | blue;
}

/* The outermost cells only lend their height. */
static cairo_surface_t *light_field(const Field *field) {
    cairo_surface_t *surface =
        cairo_image_surface_create(CAIRO_FORMAT_ARGB32, field->width, field->height);
    guint32 *pixels = (guint32 *)cairo_image_surface_get_data(surface);
    for (int row = 1; pixels && row < field->height - 1; row++)
        for (int i = row * field->width + 1; i < (row + 1) * field->width - 1; i++)
            pixels[i] = shade(field, &field->cells[i]);
    cairo_surface_mark_dirty(surface);
    return surface;
}

/* Puts the origin on a joint, with y pointing back along its bone and its radius as the unit. */
static void move_to_joint(cairo_t *cairo, const DnnPoint *joint, float radius) {
    cairo_translate(cairo, joint->x, joint->y);
    cairo_rotate(cairo, atan2f(joint->x - joint[-1].x, joint[-1].y - joint->y));
    cairo_scale(cairo, radius, radius);
}

static void draw_nail(cairo_t *cairo) {
    cairo_arc(cairo, 0, -0.15, 0.62, G_PI, 2 * G_PI);
    cairo_arc(cairo, 0, 0.35, 0.62, 0, G_PI);
    cairo_close_path(cairo);
    cairo_set_source_rgba(cairo, 0.90, 0.70, 0.67, 0.9);
    cairo_fill_preserve(cairo);
    cairo_set_source_rgba(cairo, 0.6, 0.33, 0.3, 0.5);
    cairo_set_line_width(cairo, 0.11);
    cairo_stroke(cairo);
    cairo_arc(cairo, 0, -0.15, 0.55, 1.15 * G_PI, 1.85 * G_PI);
    cairo_set_source_rgba(cairo, 1, 0.95, 0.9, 0.8);
    cairo_set_line_width(cairo, 0.18);
    cairo_stroke(cairo);
}

/* A circle of radius 1 that fades toward its rim. */
static void draw_spot(cairo_t *cairo, double red, double green, double blue, double alpha) {
    cairo_pattern_t *spot = cairo_pattern_create_radial(0, 0, 0, 0, 0, 1);
    cairo_pattern_add_color_stop_rgba(spot, 0, red, green, blue, alpha);
    cairo_pattern_add_color_stop_rgba(spot, 1, red, green, blue, 0);
    cairo_set_source(cairo, spot);
    cairo_arc(cairo, 0, 0, 1, 0, 2 * G_PI);
    cairo_fill(cairo);
    cairo_pattern_destroy(spot);
}

/* A knuckle, and the tendon that runs from it toward the wrist. */
static void draw_knuckle(cairo_t *cairo, DnnPoint knuckle) {
    cairo_translate(cairo, knuckle.x, knuckle.y);
    cairo_rotate(cairo, atan2f(knuckle.x, -knuckle.y));
    cairo_scale(cairo, 0.055, 0.055);
    draw_spot(cairo, 1, 0.88, 0.8, 0.6);
    cairo_translate(cairo, 0, 2.4);
    cairo_scale(cairo, 0.36, 4.2);
    draw_spot(cairo, 1, 0.88, 0.8, 0.36);
}

static void draw_wrinkles(cairo_t *cairo) {
    draw_spot(cairo, 0.5, 0.25, 0.2, 0.42);
    for (int i = -1; i <= 1; i++) {
        cairo_move_to(cairo, -0.55, 0.16 * i);
        cairo_curve_to(cairo, -0.2, 0.36 * i, 0.2, 0.36 * i, 0.55, 0.16 * i);
    }
    cairo_set_source_rgba(cairo, 0.55, 0.3, 0.25, 0.3);
    cairo_set_line_width(cairo, 0.08);
    cairo_stroke(cairo);
}

static void draw_details(cairo_surface_t *surface, const cairo_matrix_t *to_pixels,
                         const DnnHandPose *pose) {
    cairo_t *cairo = cairo_create(surface);
    cairo_set_operator(cairo, CAIRO_OPERATOR_ATOP);
    for (int f = 1; f < DNN_HAND_FINGERS; f++) {
        cairo_set_matrix(cairo, to_pixels);
        draw_knuckle(cairo, dnn_hand_finger(pose, f)[0]);
    }
    for (int f = 0; f < DNN_HAND_FINGERS; f++) {
        for (int j = 1; j < DNN_FINGER_JOINTS; j++) {
            cairo_set_matrix(cairo, to_pixels);
            move_to_joint(cairo, &dnn_hand_finger(pose, f)[j], finger_radii[f][j]);
            if (j == DNN_FINGER_JOINTS - 1)
                draw_nail(cairo);
            else
                draw_wrinkles(cairo);
        }
    }
    cairo_destroy(cairo);
}

static DnnBox extent_of(const DnnHandFigure *figure) {
    DnnPoint elbow = turned(&figure->turn, (DnnPoint){0, figure->arm_length});
    DnnBox box = {MIN(elbow.x, 0) - 0.25F, 0, MAX(elbow.x, 0) + 0.25F, elbow.y};
    if (fabsf(elbow.x) > elbow.y) /* the arm lies on its side */
        box = dnn_box_grown((DnnBox){box.x0, MIN(elbow.y, 0), box.x1, MAX(elbow.y, 0)}, 0.5F);
    for (int i = 0; i < DNN_HAND_JOINTS; i++) {
        DnnPoint joint = turned(&figure->turn, figure->pose.joints[i]);
        box = (DnnBox){MIN(box.x0, joint.x - 0.1F), MIN(box.y0, joint.y - 0.1F),
                       MAX(box.x1, joint.x + 0.1F), box.y1};
    }
    return box;
}

/* The field is made already turned, because cairo scales a picture much faster than it turns one.
 */
void dnn_hand_paint(cairo_t *cairo, const DnnHandFigure *figure, float resolution) {
    DnnBox extent = extent_of(figure);
    Field field = {.turn = &figure->turn,
                   .extent = extent,
                   .width = (int)((extent.x1 - extent.x0) * resolution) + 2,
                   .height = (int)((extent.y1 - extent.y0) * resolution) + 3,
                   .resolution = resolution};
    g_autofree Cell *cells = field.cells = g_new(Cell, (size_t)field.width * field.height);
    for (int i = 0; i < field.width * field.height; i++)
        cells[i] = (Cell){.distance = FAR_OUTSIDE};
    add_hand(&field, &figure->pose, figure->arm_length);
    raise_relief(&field);

    cairo_matrix_t to_cells;
    cairo_matrix_t pose_to_cells;
    cairo_matrix_init_scale(&to_cells, resolution, resolution);
    cairo_matrix_translate(&to_cells, -extent.x0, -extent.y0);
    cairo_matrix_multiply(&pose_to_cells, &figure->turn, &to_cells);
    cairo_surface_t *surface = light_field(&field);
    draw_details(surface, &pose_to_cells, &figure->pose);

    cairo_set_source_surface(cairo, surface, 0, 0);
    cairo_pattern_set_matrix(cairo_get_source(cairo), &to_cells);
    cairo_pattern_set_filter(cairo_get_source(cairo), CAIRO_FILTER_BILINEAR);
    cairo_paint(cairo);
    cairo_surface_destroy(surface);
}
