/* The reduction of split-K: adds up the partial sums of implicit-gemm.cl, in a fixed order, and
 * finishes the layer. */

#define BLOCK 1
#include "gemm/epilogue.cl"

KERNEL reduce_split_k(EPILOGUE_ARGUMENTS_WITH(of_slot), TENSOR(partials), int slots) {
    Geometry g = through_slots(of_slot, slots);
    Epilogue epilogue = OPEN_EPILOGUE;
    uint at = get_global_id(0) * 4;
    Quad quad = {(float4)0, at / g.columns, at % g.columns};
    if (quad.pixel >= g.pixels)
        return;
#pragma unroll 8
    for (int split = 0; split < g.splits; split++)
        quad.sum += load4(OPEN(partials, 2), at + split * g.pixels * g.columns);
    finish(epilogue, &quad, 0, g);
}
