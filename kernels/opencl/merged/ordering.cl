/* Memory that is ordered between running work-groups, which OpenCL 1.2 does not offer, as PTX.
 * tests/support/ptx-emulation.cl says in OpenCL C what each function does. */

#ifndef ORDERING_CL
#define ORDERING_CL

/* A poll takes a third of a microsecond, and only while this process has the GPU. */
#define MOST_POLLS (1 << 22)

INLINE uint load_relaxed(__global const uint *word) {
    uint value;
    __asm__ volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(word) : "memory");
    return value;
}

INLINE uint load_acquire(__global const uint *word) {
    uint value;
    __asm__ volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(word) : "memory");
    return value;
}

/* Whoever sees the sum, and then acquires, sees what this group wrote before its last barrier. */
INLINE void add_and_release(__global uint *word, uint value) {
    __asm__ volatile("red.release.gpu.global.add.u32 [%0], %1;" ::"l"(word), "r"(value) : "memory");
}

INLINE void acquire_and_release(void) {
    __asm__ volatile("fence.acq_rel.gpu;" ::: "memory");
}

/* Starts to bring 128 bytes into the second-level cache. */
INLINE void prefetch_line(__global const char *line) {
    __asm__ volatile("prefetch.global.L2 [%0];" ::"l"(line));
}

INLINE uint nanoseconds_now(void) {
    uint time;
    __asm__ volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(time)::"memory");
    return time;
}

#endif
