/* The indices of the `count` largest values on each line: see DnnTopK. The input is
 * [outer, length, inner], and a line runs along `length`. A program holds the one kernel whose name
 * is defined in capitals. */

#include "driver/tensor.cl"

#define INDEX_BITS 24
#define INDEX_MASK ((1 << INDEX_BITS) - 1)

/* A number that orders the elements as the result does. No two have the same. */
INLINE ulong key_of(Tensor input, int start, int inner, int index) {
    uint bits = as_uint(load1(input, locate(input, start + index * inner)));
    uint size = bits & 0x7FFFFFFF;
    return (ulong)(bits >> 31 ? 0x80000000 - size : 0x80000000 + size) << INDEX_BITS |
           (INDEX_MASK - index);
}

INLINE void store_rank(Tensor output, int line, int count, int inner, int rank, ulong key) {
    store1(output, locate(output, (line / inner * count + rank) * inner + line % inner),
           INDEX_MASK - (int)(key & INDEX_MASK));
}

#ifdef TOP_FEW
/* A work-item passes over its line once for each result. */
KERNEL top_few(TENSOR(output), TENSOR(input), int lines, int length, int inner, int count) {
    int line = get_global_id(0), start = line / inner * length * inner + line % inner;
    ulong last = ULONG_MAX;
    for (int rank = 0; rank < count && line < lines; rank++) {
        ulong best = 0;
#pragma unroll 4
        for (int i = 0; i < length; i++) {
            ulong key = key_of(OPEN(input, 1), start, inner, i);
            best = key < last && key > best ? key : best;
        }
        store_rank(OPEN(output, 0), line, count, inner, rank, last = best);
    }
}
#endif

#ifdef TOP_K
/* A work-group takes a line. It finds the last result's key a digit at a time, as a radix select
 * does, collects the keys that reach it, and ranks those. CAPACITY is at least `count`. */
#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)
#define COARSE 16

typedef struct {
    int counts[DIGITS], coarse[DIGITS / COARSE];
    ulong least; /* the digits found so far */
    int wanted;  /* of the keys that start with them; 0 once all of those are */
    int n_taken;
} Selection;

/* Going down from `bin`, finds the one in which the wanted key lies. */
INLINE int find_bin(__local const int *counts, int bin, int *wanted) {
    for (; counts[bin] < *wanted; bin--)
        *wanted -= counts[bin];
    return bin;
}

INLINE void settle_digit(__local Selection *s, int shift) {
    int wanted = s->wanted;
    int digit = find_bin(s->coarse, DIGITS / COARSE - 1, &wanted) * COARSE + COARSE - 1;
    digit = find_bin(s->counts, digit, &wanted);
    s->least |= (ulong)digit << shift;
    s->wanted = s->counts[digit] == wanted ? 0 : wanted;
}

KERNEL top_k(TENSOR(output), TENSOR(input), int lines, int length, int inner, int count) {
    __local Selection s;
    __local ulong taken[CAPACITY];
    Tensor input = OPEN(input, 1);
    int item = get_local_id(0), line = get_group_id(0),
        start = line / inner * length * inner + line % inner;
    if (item == 0) {
        s.least = s.n_taken = 0;
        s.wanted = count;
    }
#pragma unroll 1
    for (int shift = 32 + INDEX_BITS - DIGIT_BITS; shift >= 0; shift -= DIGIT_BITS) {
        for (int i = item; i < DIGITS; i += GROUP)
            s.counts[i] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        ulong prefix = s.least >> shift >> DIGIT_BITS;
        int end = s.wanted ? length : 0;
#pragma unroll 4
        for (int i = item; i < end; i += GROUP) {
            ulong digits = key_of(input, start, inner, i) >> shift;
            if (digits >> DIGIT_BITS == prefix)
                atomic_inc(&s.counts[digits % DIGITS]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = item; i < DIGITS / COARSE; i += GROUP) {
            int sum = 0;
            UNROLL for (int k = 0; k < COARSE; k++) sum += s.counts[i * COARSE + k];
            s.coarse[i] = sum;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item == 0 && end)
            settle_digit(&s, shift);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = item; i < length; i += GROUP) {
        ulong key = key_of(input, start, inner, i);
        if (key >= s.least)
            taken[atomic_inc(&s.n_taken)] = key;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = item; i < count; i += GROUP) {
        int rank = 0;
        for (int k = 0; k < count; k++)
            rank += taken[k] > taken[i];
        store_rank(OPEN(output, 0), line, count, inner, rank, taken[i]);
    }
}
#endif
