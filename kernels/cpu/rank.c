#include "kernels/cpu/rank.h"

#include "kernels/cpu/overlap.h"

static bool is_worse(DnnRanked a, DnnRanked b) {
    return a.value < b.value || (a.value == b.value && a.index > b.index);
}

/* In a heap with the worst at its root. */
static void sift_down(DnnRanked *heap, int size, int at, DnnRanked entry) {
    for (int child = 2 * at + 1; child < size; at = child, child = 2 * at + 1) {
        child += child + 1 < size && is_worse(heap[child + 1], heap[child]);
        if (!is_worse(heap[child], entry))
            break;
        heap[at] = heap[child];
    }
    heap[at] = entry;
}

static void make_heap(DnnRanked *entries, int count) {
    for (int i = count / 2 - 1; i >= 0; i--)
        sift_down(entries, count, i, entries[i]);
}

static void sort_heap(DnnRanked *heap, int size) {
    while (--size > 0) {
        const DnnRanked worst = heap[0];
        sift_down(heap, size, 0, heap[size]);
        heap[size] = worst;
    }
}

/* The greatest value first, and then where it is: neither loop has a branch to mispredict often. */
static DnnRanked find_best(const float *values, ptrdiff_t step, int length) {
    float most[2] = {values[0], values[0]};
    for (int i = 1; i < length; i += 2) {
        const float first = values[i * step], second = values[(i + 1 < length ? i + 1 : i) * step];
        most[0] = first > most[0] ? first : most[0];
        most[1] = second > most[1] ? second : most[1];
    }
    const float greatest = most[1] > most[0] ? most[1] : most[0];
    int index = 0;
    while (!isnan(greatest) && values[index * step] != greatest)
        index++;
    return (DnnRanked){greatest, index};
}

void dnn_rank(const float *values, ptrdiff_t step, int length, DnnRanked *best, int count) {
    if (count == 1) {
        *best = find_best(values, step, length);
        return;
    }
    for (int i = 0; i < count; i++)
        best[i] = (DnnRanked){values[i * step], i};
    make_heap(best, count);
    float least = best[0].value;
    for (int i = count; i < length; i++)
        if (values[i * step] > least) {
            sift_down(best, count, 0, (DnnRanked){values[i * step], i});
            least = best[0].value;
        }
    sort_heap(best, count);
}

void dnn_nms(const DnnNms *nms, const DnnView *boxes, const DnnView *scores, const DnnView *output,
             DnnRanked *scratch) {
    const int *dims = scores->shape.dims;
    DnnNmsList list = {nms, boxes, output, 0, 0};
    for (int line = 0; line < dims[0] * dims[1]; line++) {
        const float *values = scores->data + (ptrdiff_t)line * scores->pitch;
        int count = 0;
        for (int box = 0; box < dims[2]; box++)
            if (values[box] > nms->threshold)
                scratch[count++] = (DnnRanked){values[box], box};
        make_heap(scratch, count);
        sort_heap(scratch, count);
        list.first = list.count;
        for (int i = 0; i < count; i++)
            if (!dnn_nms_offer(&list, line / dims[1], line % dims[1], scratch[i].index))
                break;
    }
    dnn_nms_end(&list);
}
