/* The part of epilogue.cl for a layer of a quantised model.
 *
 * In the place of its slope, each column has the scale of its sums. The host has taken the input's
 * zero point into the bias. For an output in bytes, scales, biases and bounds are in its steps.
 * The result is rounded to those, then may go through a table, and then a residual may be added.
 *
 * LOOKS_UP     there is a table
 * LOCAL_TABLE  if defined, the kernel has copied it to local memory, where it is read faster */

#if BYTE_MASK & 1
#define WRITES_BYTES

/* These two move the first `count` of STORE_RUN neighbouring bytes. */
INLINE void load_bytes(char4 *bytes, Tensor t, int at, int count) {
    __global const char *from = t.data + (count > 0 ? at : 0);
#if STORE_RUN == 8
    uint2 words = *(__global const uint2 *)from;
    bytes[0] = as_char4(words.x), bytes[1] = as_char4(words.y);
#elif LANES == 4
    *bytes = as_char4(*(__global const uint *)from);
#else
    *bytes = (char4)(from[0], from[count > 1], from[count > 2 ? 2 : 0], from[count > 3 ? 3 : 0]);
#endif
}

INLINE void store_bytes(const char4 *bytes, Tensor t, int at, int count) {
#if STORE_RUN == 8
    if (count > 0)
        *(__global uint2 *)(t.data + at) = (uint2)(as_uint(bytes[0]), as_uint(bytes[1]));
#elif LANES == 4
    if (count > 0)
        *(__global uint *)(t.data + at) = as_uint(*bytes);
#else
    UNROLL for (int i = 0; i < 4; i++) {
        if (i < count)
            t.data[at + i] = (char)(as_int(*bytes) >> 8 * i);
    }
#endif
}

INLINE char4 activate_bytes(Epilogue e, float4 sum) {
    int4 x = round_within(sum, e.constants.x, e.constants.y);
#ifdef LOCAL_TABLE
    __local const char *table = e.local_table + 128;
#else
    __global const char *table = e.bytes->table + 128;
#endif
    return LOOKS_UP ? (char4)(table[x.x], table[x.y], table[x.z], table[x.w]) : convert_char4(x);
}

INLINE void add_residual_bytes(Epilogue e, char4 bytes[BLOCK], const Quad quads[BLOCK], int group,
                               Geometry g) {
    __global const ByteConstants *c = e.bytes;
    char4 residuals[BLOCK];
    UNROLL for (int i = 0; i < BLOCK; i += STORE_RUN / 4) {
        load_bytes(&residuals[i], e.residual, place_of(e.residual, quads[i], group, g),
                   channels_left(quads[i], g));
    }
    UNROLL for (int i = 0; i < BLOCK; i++) {
        float4 sum = convert_float4(bytes[i]) * c->own_factor +
                     (convert_float4(residuals[i]) * c->residual_factor + c->offset);
        bytes[i] = convert_char4(round_within(sum, c->low, c->high));
    }
}

INLINE void activate_and_store(Epilogue e, Quad quads[BLOCK], int group, Geometry g) {
    char4 bytes[BLOCK];
    UNROLL for (int i = 0; i < BLOCK; i++) bytes[i] = activate_bytes(e, quads[i].sum);
    if (has_residual(e, RESIDUAL_LAST))
        add_residual_bytes(e, bytes, quads, group, g);
    UNROLL for (int i = 0; i < BLOCK; i += STORE_RUN / 4) {
        store_bytes(&bytes[i], e.output, place_of(e.output, quads[i], group, g),
                    channels_left(quads[i], g));
    }
}
#endif

INLINE void scale_sums(Epilogue e, Quad quads[BLOCK], int group, Geometry g) {
    UNROLL for (int i = 0; i < BLOCK; i++) {
        __global const float4 *bias = bias_of(e, quads[i], group, g);
        quads[i].sum = fma(quads[i].sum, bias[1], bias[0]);
    }
}
