/* The start of a program that runs many steps in one launch. After it the host puts each step's
 * kernel, as a function that takes a Task, and then launch.cl.
 *
 * LOCAL_BYTES  of local memory, which the kernels use in turn */

#define MERGED
#include "driver/work-group.cl"
/* After the above, which it needs. */
#include "merged/ordering.cl"

/* The words of `state` that the groups share, each on a cache line of its own. All are zero between
 * launches, but for FAILED. A counter for each level follows them. */
#define LINE_WORDS 32
enum {
    FAILED = 0,
    ARRIVALS = LINE_WORDS,
    MEMBERS = 2 * LINE_WORDS,
    EXITS = 3 * LINE_WORDS,
    COUNTERS = 4 * LINE_WORDS
};
#define POLLS_PER_CHECK 1024

/* Returns the word once it has reached `least`. After too long a wait, here or in another group,
 * it returns less, and FAILED tells the host that the results are worthless. */
INLINE uint poll(__global uint *state, uint word, uint least) {
    uint value;
    for (uint polls = 1; (value = load_relaxed(state + word)) < least; polls++) {
        if (polls % POLLS_PER_CHECK == 0 && (polls >= MOST_POLLS || load_relaxed(state + FAILED))) {
            atomic_or(state + FAILED, 1);
            break;
        }
    }
    return value;
}

/* What would be one work-group of a step's own launch. */
typedef struct {
    uint group_ids[3];
    __local uint4 *local_memory;
    __global uint *shared_state;
    uint counter, awaited; /* it may start once that word has reached this number */
} Task;

INLINE void wait_for_level(Task task) {
    if (task.awaited && get_local_id(0) == 0) {
        poll(task.shared_state, task.counter, task.awaited);
        load_acquire(task.shared_state + task.counter);
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

/* The launch's own ids, since the names now mean those of a task. */
INLINE uint launched_group(void) {
    return get_group_id(0);
}

#undef get_group_id
#undef get_global_id
#define get_group_id(dimension) given_task.group_ids[dimension]
#define get_global_id(dimension)                                                                   \
    ((dimension) ? get_group_id(dimension) : get_group_id(0) * GROUP + (uint)get_local_id(0))
#define WAIT_FOR_INPUTS() wait_for_level(given_task)
#define LOCAL_ARRAY(type, name, count)                                                             \
    typedef char name##_fits[sizeof(type) * (count) <= LOCAL_BYTES ? 1 : -1];                      \
    __local type *name = (__local type *)given_task.local_memory

/* Each kernel's functions and types get the number of their PART, since many have one name. */
#define PASTE_NAME(name, part) name##_##part
#define NUMBER_NAME(name, part) PASTE_NAME(name, part)
#define RENAME(name) NUMBER_NAME(name, PART)
#define PART_ARGUMENTS                                                                             \
    Task given_task, __global char *arena, __global char *constant_pool,                           \
        __constant char *arguments, int slots
#define ARGUMENT(type, offset) *(__constant type *)(arguments + (offset))
#define WORDS_OF(type)                                                                             \
    union {                                                                                        \
        uint words[sizeof(type) / 4];                                                              \
        type value;                                                                                \
    }
