/* Shows whether a vendor's instructions compile and give the right answer here. */

#ifdef TENSOR_CORES
#include "driver/ptx.cl"

/* One warp multiplies ones by twos, over 16 terms, so every sum must be 32. */
__kernel void probe(__global float *sums) {
    float products[4] = {0};
    multiply_add(products, (uint4)pack_halves(1, 1), (uint2)saturate_halves(pack_halves(2, 2)));
    sums[get_global_id(0)] = (products[0] + products[1] + products[2] + products[3]) / 4;
}
#endif

#ifdef SUB_GROUPS
#include "driver/sub-groups.cl"

/* Every item adds up its sub-group's numbers, each less the one expected of it, to 32. */
__kernel void probe(__global float *sums) {
    float sum = 32;
    for (uint lane = 0; lane < get_sub_group_size(); lane++)
        sum += fabs(sub_group_broadcast((float)get_sub_group_local_id(), lane) - lane);
    sums[get_global_id(0)] = sum;
}
#endif

#ifdef FP16_MATH
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

/* Small products must survive as subnormal fp16: these are 2^-20. `sums` starts as zeros. */
__kernel void probe(__global float *sums) {
    half4 small = (half)(sums[get_global_id(0)] + 0x1p-10f), sum = 0;
    sum += small * small.xxxx;
    sum += small * small.wwww;
    float4 result = vload_half4(0, (half *)&sum);
    sums[get_global_id(0)] = (result.x + result.y + result.z + result.w) * 0x1p22f;
}
#endif
