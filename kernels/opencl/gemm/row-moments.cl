/* A layer norm inside the dense layer that reads it, on tensor cores. The layer multiplies the rows
 * as they are, and finds their means and variances with three more products:
 *
 *   norm(x) W = (x W' - mean(x) * column_sums(W')) / deviation(x) + offset W
 *
 * W' is W times the norm's scale. The host adds `offset W` to the bias, and puts the columns' sums
 * in the place of the slopes. */

#define TWO_HALF_ONES 0x3C003C00

/* Of 16 rows. The squares are the diagonals of the rows' products with the upper and the lower 8.
 */
typedef struct {
    float sums[4], squares[2][4];
} Moments;

INLINE void add_moments(Moments *moments, uint4 rows) {
    multiply_add(moments->sums, rows, (uint2)TWO_HALF_ONES);
    multiply_add(moments->squares[0], rows, rows.xz);
    multiply_add(moments->squares[1], rows, rows.yw);
}

/* The mean, and one over the deviation, of this work-item's upper or lower row. `norm` is the
 * epsilon, and then 0 for an RMS norm or else 1. */
INLINE float2 row_statistics(const Moments *moments, int lower, float2 norm, int channels) {
    uint row = get_local_id(0) % 32 / 4;
    const float *pair = &moments->squares[lower][2 * lower];
    float first = pair[0], second = pair[1], share = native_recip((float)channels);
    float square = from_lane(row % 2 ? second : first, row * 4 + row / 2) * share;
    float mean = moments->sums[2 * lower] * share * norm.y;
    return (float2)(mean, rsqrt(fmax(square - mean * mean, 0.0f) + norm.x));
}
