/* Adds up the slices of implicit-gemm.cl, in a fixed order, and finishes the layer. */

#define BLOCK 1
#include "gemm/epilogue.cl"

KERNEL combine(EPILOGUE_ARGUMENTS, TENSOR(partials)) {
    Epilogue epilogue = OPEN_EPILOGUE;
    uint at = get_global_id(0) * 4;
    Quad quad = {(float4)0, at / g.columns, at % g.columns};
    if (quad.pixel >= g.pixels)
        return;
#pragma unroll 8
    for (int slice = 0; slice < g.slices; slice++)
        quad.sum += load4(OPEN(partials, 2), at + slice * g.pixels * g.columns);
    finish(epilogue, &quad, 0, g);
}
