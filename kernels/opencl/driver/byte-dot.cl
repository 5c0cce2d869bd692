/* The dot product of four signed bytes, with whichever instruction the device has.
 *
 * DOT  a DnnClDot */

#include "driver/work-group.cl"

#define DOT_NVIDIA 3
#define DOT_KHRONOS 4
#define DOT_ARM 5

#if DOT == DOT_ARM
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable
#endif

INLINE int add_dot(int sum, uint x, uint w) {
#if DOT == DOT_NVIDIA && !defined(EMULATED)
    __asm__("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(x), "r"(w));
    return sum;
#elif DOT == DOT_KHRONOS
    return sum + dot_4x8packed_ss_int(x, w);
#elif DOT == DOT_ARM
    return sum + arm_dot(as_char4(x), as_char4(w));
#else
    int4 products = convert_int4(as_char4(x)) * convert_int4(as_char4(w));
    return sum + products.x + products.y + products.z + products.w;
#endif
}

/* For four columns. */
INLINE int4 add_dots(int4 sums, uint x, uint4 w) {
    return (int4)(add_dot(sums.x, x, w.x), add_dot(sums.y, x, w.y), add_dot(sums.z, x, w.z),
                  add_dot(sums.w, x, w.w));
}
