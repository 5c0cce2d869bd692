/* A frame in one buffer: DnnPicture, as frames.c lays it out for the device. */

typedef struct {
    uint offset; /* of the first sample, in the buffer */
    int step, stride;
    int shift_x, shift_y;
    float site_x, site_y; /* the first sample's position, in pixels */
} Component;

typedef struct {
    Component components[3];
    int n_components;
    int left, top, width, height;
    float to_rgb[3][4], from_rgb[3][4];
} Picture;

#define APPLY(row, v, one)                                                                         \
    ((row)[0] * (v).x + (row)[1] * (v).y + (row)[2] * (v).z + (row)[3] * (one))
