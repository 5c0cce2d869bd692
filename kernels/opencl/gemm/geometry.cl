/* Where a convolution's pixels lie. */

#include "driver/tensor.cl"

/* The sizes of a convolution; DnnClGeometry on the host. */
typedef struct {
    int pixels; /* of the output, over all images */
    int in_height, in_width, out_height, out_width;
    int size_y, size_x, stride_y, stride_x, dilation_y, dilation_x, pad_y, pad_x;
    int group_inputs, group_outputs; /* channels */
    int columns;                     /* group_outputs, padded to whole tiles */
    int splits, steps_per_split;     /* see implicit-gemm.cl */
} Geometry;

/* For pixels that run through several slots. It is a copy, because PoCL's work-items share a
 * kernel's argument, and each would multiply it again. */
INLINE Geometry through_slots(Geometry g, int slots) {
    g.pixels *= slots;
    return g;
}

/* The first pixel of a tile. With MATRICES, each image is a row of pixels with
 * weights of its own, `terms` by `columns` of them: the tile then ends with its image, and
 * `weights` moves to that image's. */
INLINE int enter_tile(uint tile, int tile_m, Geometry *g, Tensor *weights, int terms) {
#ifdef MATRICES
    uint tiles = (g->out_width + tile_m - 1) / tile_m, matrix = tile / tiles;
    g->pixels = (matrix + 1) * g->out_width;
    weights->data += matrix * terms * g->columns * (weights->is_half ? 2 : 4);
    return matrix * g->out_width + tile % tiles * tile_m;
#else
    return tile * tile_m;
#endif
}

/* The input pixel under the top left tap of an output pixel's window. */
typedef struct {
    int x, y;
    int row; /* its row in the input tensor; not valid in the padding */
} Corner;

/* It fills the fields in place. Mesa 25.0 drops the stores when a whole struct is copied to an
 * array's element in an unrolled loop. */
INLINE void find_corner(Corner *corner, int pixel, Geometry g) {
    uint valid = min(pixel, g.pixels - 1);
    uint line = valid / g.out_width;
    uint image = line / g.out_height;
    corner->x = (valid - line * g.out_width) * g.stride_x - g.pad_x;
    corner->y = (line - image * g.out_height) * g.stride_y - g.pad_y;
    corner->row = ((int)image * g.in_height + corner->y) * g.in_width + corner->x;
}

/* Without a branch, NVIDIA's compiler can do this between its products. Intel's would spill. */
INLINE bool is_inside(Corner corner, int right, int down, Geometry g) {
#ifdef PTX
    return ((uint)(corner.x + right) < (uint)g.in_width) &
           ((uint)(corner.y + down) < (uint)g.in_height);
#else
    return (uint)(corner.x + right) < (uint)g.in_width &&
           (uint)(corner.y + down) < (uint)g.in_height;
#endif
}

/* The output is cut into rectangles, and both they and their pixels are counted row by row. Past
 * the image's edge, the result is g.pixels. */
INLINE int pixel_in_tile(uint tile, uint height, uint width, uint index, Geometry g) {
    uint across = (g.out_width + width - 1) / width, down = (g.out_height + height - 1) / height;
    uint line = tile / across;
    uint image = line / down;
    int x = (tile - line * across) * width + index % width;
    int y = (line - image * down) * height + index / width;
    return x < g.out_width && y < g.out_height ? (image * g.out_height + y) * g.out_width + x
                                               : g.pixels;
}
