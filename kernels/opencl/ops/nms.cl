/* Greedy suppression: see DnnNms. A line is one class of one image. nms_lines leaves each line's
 * boxes in `count` rows of its own, with -1 after the last, and nms_pack moves them together. */

#include "ops/top-k.cl"

enum { IMAGE, CLASS, BOX };

INLINE int field_at(Tensor output, int row, int field) {
    return row * output.pitch + field;
}

#ifdef NMS_LINES
#define WORD_BITS 32
#define COARSE 16

INLINE float4 load_corners(Tensor boxes, int box) {
    int at = box * boxes.pitch;
    float2 a = (float2)(load1(boxes, at), load1(boxes, at + 1));
    float2 b = (float2)(load1(boxes, at + 2), load1(boxes, at + 3));
    return (float4)(fmin(a, b), fmax(a, b));
}

INLINE float area_of(float2 low, float2 high) {
    return high.x > low.x && high.y > low.y ? (high.x - low.x) * (high.y - low.y) : 0;
}

/* Without a division, which a device need not round as the host does. */
INLINE bool overlaps(float4 a, float4 b, float limit) {
    float both = area_of(fmax(a.lo, b.lo), fmin(a.hi, b.hi));
    return both > limit * (area_of(a.lo, a.hi) + area_of(b.lo, b.hi) - both);
}

/* Every work-item of the group must call it. */
INLINE ulong largest_in_group(ulong key, __local ulong *keys, __local ulong *coarse) {
    keys[get_local_id(0)] = key;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_local_id(0); i < COARSE; i += GROUP) {
        ulong best = 0;
        for (int k = i; k < GROUP; k += COARSE)
            best = max(best, keys[k]);
        coarse[i] = best;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (int i = 0; i < COARSE; i++) key = max(key, coarse[i]);
    return key;
}

/* A work-group takes a line. Each round drops the boxes that the last kept one overlaps, and keeps
 * the best of the rest. Bit b of word w says whether box b * n_words + w is still a candidate. */
KERNEL nms_lines(TENSOR(output), TENSOR(boxes), TENSOR(scores), int n_classes, int length,
                 int count, float threshold, float limit) {
    __local uint candidates[MOST_BOXES / WORD_BITS];
    __local ulong keys[GROUP], coarse[COARSE];
    Tensor output = OPEN(output, 0), boxes = OPEN(boxes, 1), scores = OPEN(scores, 2);
    int item = get_local_id(0), line = get_group_id(0), first_box = line / n_classes * length;
    int n_words = (length + WORD_BITS - 1) / WORD_BITS, n_kept = 0, last = -1;
    for (int word = item; word < n_words; word += GROUP) {
        uint bits = 0;
        for (int bit = 0, box = word; box < length; bit++, box += n_words)
            bits |= (uint)(load1(scores, line * scores.pitch + box) > threshold) << bit;
        candidates[word] = bits;
    }
    do {
        float4 kept = load_corners(boxes, first_box + max(last, 0));
        ulong best = 0;
        for (int word = item; word < n_words; word += GROUP) {
            for (uint bits = candidates[word]; bits; bits &= bits - 1) {
                int bit = WORD_BITS - 1 - clz(bits & -bits), box = bit * n_words + word;
                if (last >= 0 &&
                    (box == last || overlaps(kept, load_corners(boxes, first_box + box), limit)))
                    candidates[word] &= ~(1u << bit);
                else
                    best = max(best, key_of(scores, line * length, 1, box));
            }
        }
        best = largest_in_group(best, keys, coarse);
        last = best ? INDEX_MASK - (int)(best & INDEX_MASK) : -1;
        if (item == 0)
            store1(output, field_at(output, line * count + n_kept, BOX), last);
    } while (++n_kept < count && last >= 0);
    for (int row = n_kept + item; row < count; row += GROUP)
        store1(output, field_at(output, line * count + row, BOX), -1);
}
#endif

#ifdef NMS_PACK
INLINE void store_result(Tensor output, int row, float image, float label, float box) {
    store1(output, field_at(output, row, IMAGE), image);
    store1(output, field_at(output, row, CLASS), label);
    store1(output, field_at(output, row, BOX), box);
}

/* One work-group. Rows only move forward, so none is overwritten before it has been read. */
KERNEL nms_pack(TENSOR(output), int n_lines, int n_classes, int count) {
    __local int n_used;
    Tensor output = OPEN(output, 0);
    int item = get_local_id(0), n_packed = 0, line = 0, start = 0;
    if (item == 0)
        n_used = 0;
    do {
        int row = start + item;
        float box = row < count ? load1(output, field_at(output, line * count + row, BOX)) : -1;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (box >= 0) {
            atomic_inc(&n_used);
            store_result(output, n_packed + item, line / n_classes, line % n_classes, box);
        }
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        bool goes_on = n_used - n_packed == GROUP;
        n_packed = n_used;
        start = goes_on ? start + GROUP : 0;
        line += !goes_on;
    } while (line < n_lines);
    for (int row = n_packed + item; row < n_lines * count; row += GROUP)
        store_result(output, row, -1, -1, -1);
}
#endif
