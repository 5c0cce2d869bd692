/* Prints the multiply-adds a second that one core reaches with one level's vectors. */
#include <stdio.h>
#include <time.h>

#include "kernels/cpu/simd/simd.h"

/* More than any core has in flight, and few enough for 16 registers. */
#define CHAINS 12
#define STEPS 2000000
#define ROUNDS 25

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Volatile, so that the compiler can neither fold nor merge the chains. */
static volatile float source = 0.5F, sink;

static double time_round(void) {
    const double start = seconds_now();
    const Vec half = vec_set(source);
    Vec sums[CHAINS];
    UNROLL
    for (int i = 0; i < CHAINS; i++)
        sums[i] = vec_set(source);
    for (int step = 0; step < STEPS; step++) {
        UNROLL
        for (int i = 0; i < CHAINS; i++)
            sums[i] = vec_fma(sums[i], half, half);
    }
    UNROLL
    for (int i = 0; i < CHAINS; i++)
        sink = sums[i][0];
    return seconds_now() - start;
}

int main(void) {
    double least = time_round();
    for (int i = 1; i < ROUNDS; i++) {
        const double seconds = time_round();
        least = seconds < least ? seconds : least;
    }
    printf("%.0f\n", (double)STEPS * CHAINS * LANES / least);
    return 0;
}
