/* Shows whether a vendor's instructions compile and give the right answer here. */

#ifdef TENSOR_CORES
/* One warp multiplies ones by twos, over 16 terms, so every sum must be 32. */
__kernel void probe(__global float *sums) {
    uint ones = 0x3C003C00, twos = 0x40004000;
    float a = 0, b = 0, c = 0, d = 0;
    __asm__("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
            "{%0, %1, %2, %3}, {%4, %4, %4, %4}, {%5, %5}, {%0, %1, %2, %3};"
            : "+f"(a), "+f"(b), "+f"(c), "+f"(d)
            : "r"(ones), "r"(twos));
    sums[get_global_id(0)] = (a + b + c + d) / 4;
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
