/* Copies, unary and binary operators, over any strides. A work-item writes LANES elements.
 *
 * RANK      axes at most, innermost first
 * OPERATOR  one of the OP_ macros; undefined for `concatenate`
 * SPREAD    bit i is set if input i has one value for all lanes */

#include "activation.cl"
#include "tensor.cl"

#define OP_FIRST(x, y) (x)
#define OP_ADD(x, y) ((x) + (y))
#define OP_SUB(x, y) ((x) - (y))
#define OP_MUL(x, y) ((x) * (y))
#define OP_DIV(x, y) ((x) / (y))
#define OP_MIN(x, y) fmin(x, y)
#define OP_MAX(x, y) fmax(x, y)
#define OP_PRELU(x, y) ((x) < 0.0f ? (x) * (y) : (x))
#define OP_POW(x, y) pow(x, y)
#define OP_EQUAL(x, y) ((x) == (y) ? (Lanes)1 : (Lanes)0)
#define OP_LESS(x, y) ((x) < (y) ? (Lanes)1 : (Lanes)0)
#define OP_MASK(x, y) ((x) != 0.0f ? (y) : (Lanes)0)

/* Index 0 of `starts` and `steps` is the output. */
typedef struct {
    int count;
    int dims[6];
    int starts[3];
    int steps[3][6];
} Walk;

/* Sets where this work-item's element lies in each operand; false if it has none. */
INLINE bool find_element(Walk walk, int at[3]) {
    uint index = get_global_id(0);
    UNROLL for (int t = 0; t < 3; t++) at[t] = walk.starts[t];
    UNROLL for (int axis = 0; axis < RANK; axis++) {
        int position = axis == RANK - 1 ? index : index % walk.dims[axis];
        index /= walk.dims[axis];
        UNROLL for (int t = 0; t < 3; t++) at[t] += position * walk.steps[t][axis];
    }
    return get_global_id(0) < (uint)walk.count;
}

#ifdef OPERATOR
KERNEL elementwise(TENSOR(output), TENSOR(first), TENSOR(second), Walk walk, float2 constants) {
    int at[3];
    if (!find_element(walk, at))
        return;
    Lanes x = SPREAD & 1 ? (Lanes)load1(OPEN(first, 1), at[1]) : load_lanes(OPEN(first, 1), at[1]);
    Lanes y =
        SPREAD & 2 ? (Lanes)load1(OPEN(second, 2), at[2]) : load_lanes(OPEN(second, 2), at[2]);
    Lanes value = OPERATOR(x, y);
    store_lanes(OPEN(output, 0), at[0], ACTIVATION(value, constants.x, constants.y));
}
#else
INLINE void copy_part(int part, Tensor output, Tensor input, Walk walk) {
    int at[3];
    if (get_group_id(1) == part && find_element(walk, at))
        store_lanes(output, at[0], load_lanes(input, at[1]));
}

/* Up to four copies in one launch, along its dimension 1. */
KERNEL concatenate(TENSOR(output), TENSOR(a), Walk walk_a, TENSOR(b), Walk walk_b, TENSOR(c),
                   Walk walk_c, TENSOR(d), Walk walk_d) {
    copy_part(0, OPEN(output, 0), OPEN(a, 1), walk_a);
    copy_part(1, OPEN(output, 0), OPEN(b, 2), walk_b);
    copy_part(2, OPEN(output, 0), OPEN(c, 3), walk_c);
    copy_part(3, OPEN(output, 0), OPEN(d, 4), walk_d);
}
#endif
