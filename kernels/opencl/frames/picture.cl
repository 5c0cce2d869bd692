/* A frame in one buffer: DnnPicture, as frames.c lays it out for the device. */

typedef struct {
    uint offset; /* of the first sample, in the buffer */
    int step, stride;
    int shift_x, shift_y;
    float site_x, site_y; /* the first sample's position, in pixels */
} Component;

typedef struct {
    int mask; /* the bits that a sample uses; past 255, it has two bytes */
    int is_big_endian;
} Depth;

typedef struct {
    Component components[3];
    int n_components;
    int left, top, width, height;
    Depth depth;
    float to_rgb[3][4], from_rgb[3][4];
    int transfer;
} Picture;

INLINE int load_sample(__global const uchar *at, Depth depth) {
    return depth.mask > 255 ? at[!depth.is_big_endian] << 8 | at[depth.is_big_endian] : *at;
}

INLINE void store_sample(__global uchar *at, Depth depth, int value) {
    value = clamp(value, 0, depth.mask) & depth.mask;
    at[depth.is_big_endian] = value;
    if (depth.mask > 255)
        at[!depth.is_big_endian] = value >> 8;
}

#define APPLY(row, v, one)                                                                         \
    ((row)[0] * (v).x + (row)[1] * (v).y + (row)[2] * (v).z + (row)[3] * (one))
