/* The frame sampler's wide filters. Where the points lie in one row of the picture, the rows around
 * it are first summed into a line, so that each byte is read once, in a vector. */
#include "kernels/cpu/picture.h"
#include "kernels/cpu/simd/simd.h"

/* Bytes of a row that one line holds. Points that span more take the way of a turned picture. */
#define LINE_LENGTH 8192

typedef uint8_t ByteVec __attribute__((vector_size(LANES), aligned(1), may_alias));

typedef struct {
    DnnSampleAxis samples;
    float width;
    int reach; /* the taps are reach - 1 before a point's own sample, up to reach after it */
    bool is_cubic;
} Axis;

static Axis axis_of(const DnnSampling *sampling, int axis, DnnSampleAxis samples) {
    const float width = dnn_filter_width(sampling, axis, samples);
    return (Axis){samples, width, (int)ceilf(width * dnn_filter_radius(sampling->bicubic)),
                  sampling->bicubic};
}

INLINE Vec confine(const Axis *axis, Vec position) {
    return vec_clamp(position, vec_set((float)axis->samples.first),
                     vec_set((float)axis->samples.last));
}

INLINE Vec centres_of(const Axis *axis, Vec points) {
    return confine(axis,
                   vec_fma(points, vec_set(axis->samples.scale), vec_set(axis->samples.offset)));
}

/* As dnn_filter_weight(). A tap outside the picture gets no weight, and the index of one inside. */
INLINE Vec tap_weights(const Axis *axis, Vec centres, int tap, IntVec *indices) {
    const Vec sample = __builtin_convertvector(__builtin_convertvector(centres, IntVec) + tap, Vec);
    const Vec inside = confine(axis, sample);
    const Vec x =
        vec_min(vec_max(sample - centres, centres - sample) * vec_set(1 / axis->width), vec_set(2));
    const float a = DNN_BICUBIC_A;
    const Vec near = axis->is_cubic ? ((a + 2) * x - (a + 3)) * x * x + 1 : 1 - x;
    const Vec far = axis->is_cubic ? (((x - 5) * x + 8) * x - 4) * a : vec_zero();
    const IntVec is_near = x < vec_set(1);
    *indices = __builtin_convertvector(inside, IntVec);
    return (Vec)(((is_near & (IntVec)near) | (~is_near & (IntVec)far)) & (inside == sample));
}

typedef struct {
    const uint8_t *samples;
    const DnnComponent *component;
    Axis across, down;
} Source;

static Vec filter_anywhere(const Source *s, Vec x, Vec y) {
    Vec sum = vec_zero(), total = vec_zero();
    for (int j = 1 - s->down.reach; j <= s->down.reach; j++) {
        IntVec rows, columns;
        const Vec row_weights = tap_weights(&s->down, y, j, &rows);
        for (int i = 1 - s->across.reach; i <= s->across.reach; i++) {
            const Vec weights = row_weights * tap_weights(&s->across, x, i, &columns);
            const IntVec offsets = rows * s->component->stride + columns * s->component->step;
            IntVec bytes = {0};
            for (int lane = 0; lane < LANES; lane++)
                bytes[lane] = s->samples[offsets[lane]];
            sum = vec_fma(weights, __builtin_convertvector(bytes, Vec), sum);
            total += weights;
        }
    }
    return sum / total;
}

/* Sums `length` bytes from `start` of the rows around `y`, and returns the total of their weights.
 */
static float sum_rows(const Source *s, Vec y, ptrdiff_t start, int length, float *line) {
    float total = 0;
    for (int i = 0; i < length; i += LANES)
        vec_store(line + i, vec_zero());
    for (int j = 1 - s->down.reach; j <= s->down.reach; j++) {
        IntVec rows;
        const Vec weight = tap_weights(&s->down, y, j, &rows);
        const uint8_t *bytes = s->samples + ((ptrdiff_t)rows[0] * s->component->stride + start);
        int i = 0;
        for (; i + LANES <= length; i += LANES) {
            const IntVec whole = __builtin_convertvector(*(const ByteVec *)(bytes + i), IntVec);
            vec_store(line + i,
                      vec_fma(weight, __builtin_convertvector(whole, Vec), vec_load(line + i)));
        }
        for (; i < length; i++)
            line[i] += weight[0] * (float)bytes[i];
        total += weight[0];
    }
    return total;
}

static Vec filter_line(const Source *s, const float *line, int first, Vec x) {
    Vec sum = vec_zero(), total = vec_zero();
    for (int i = 1 - s->across.reach; i <= s->across.reach; i++) {
        IntVec columns;
        const Vec weights = tap_weights(&s->across, x, i, &columns);
        const IntVec offsets = (columns - first) * s->component->step;
        Vec values = vec_zero();
        UNROLL
        for (int lane = 0; lane < LANES; lane++)
            values[lane] = line[offsets[lane]];
        sum = vec_fma(weights, values, sum);
        total += weights;
    }
    return sum / total;
}

void LEVEL(filter)(const DnnPicture *picture, const DnnSampling *sampling, const DnnComponent *c,
                   const Vec *x, const Vec *y, int count, Vec *values) {
    const Source s = {
        picture->planes[c->plane] + c->offset, c,
        axis_of(sampling, 0,
                dnn_sample_axis(picture->left, picture->width, c->shift_x, c->cosited_x)),
        axis_of(sampling, 1,
                dnn_sample_axis(picture->top, picture->height, c->shift_y, c->cosited_y))};
    int first = s.across.samples.last, last = s.across.samples.first;
    bool is_level = true;
    for (int i = 0; i < count; i++) {
        const IntVec own = __builtin_convertvector(centres_of(&s.across, x[i]), IntVec);
        for (int lane = 0; lane < LANES; lane++) {
            first = dnn_min(first, dnn_max(own[lane] + 1 - s.across.reach, s.across.samples.first));
            last = dnn_max(last, dnn_min(own[lane] + s.across.reach, s.across.samples.last));
            is_level &= y[i][lane] == y[0][0];
        }
    }
    const int length = (last - first) * c->step + 1;
    if (!is_level || length > LINE_LENGTH) {
        for (int i = 0; i < count; i++)
            values[i] = filter_anywhere(&s, centres_of(&s.across, x[i]), centres_of(&s.down, y[i]));
        return;
    }
    float line[LINE_LENGTH];
    const float total =
        sum_rows(&s, centres_of(&s.down, y[0]), (ptrdiff_t)first * c->step, length, line);
    for (int i = 0; i < count; i++)
        values[i] = filter_line(&s, line, first, centres_of(&s.across, x[i])) / total;
}
