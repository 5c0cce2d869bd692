/* The end of the program that task.cl starts: a kernel that takes its work-groups through a table
 * of steps. run_part() comes from the host.
 *
 * The steps are sorted into levels, and a level's tasks start when all of the level before are
 * done. Waiting for another group is safe only if that one is running, which nothing promises. So
 * the groups first count themselves, and only those that have arrived share the tasks.
 *
 * UNITS  the device's compute units */

#define CLOSED 0x80000000
/* Polls for which the count stays open. It is longer while most groups are missing. */
#define PATIENCE 32
#define LINE_BYTES 128

/* How a launch runs; `Mode` on the host. */
enum { TOGETHER, TIMED, ALONE };

/* `Row` on the host. With `per_group`, the step's items run through all slots. */
typedef struct {
    uint part, level;
    uint across, down; /* its groups; `across` for each `per_group` items, if those are given */
    uint items, per_group;
    uint arguments;                 /* bytes from the start of the table */
    uint constants, constant_bytes; /* in the pool */
} Row;

/* A group's place among those that share the tasks. The count is 0 for one that came too late. */
typedef struct {
    uint index, count;
} Member;

INLINE void close_count(__global uint *state, uint launched) {
    uint arrived = 1;
    for (uint polls = 0; arrived < launched && polls * arrived < PATIENCE * launched; polls++)
        arrived = load_relaxed(state + ARRIVALS);
    atomic_max(state + MEMBERS, atomic_or(state + ARRIVALS, CLOSED));
}

/* If all groups are running, their ids serve: neighbouring ones are on different compute units. */
INLINE Member join(__global uint *state, __local uint *shared) {
    if (get_local_id(0) == 0) {
        uint launched = get_num_groups(0), ticket = atomic_inc(state + ARRIVALS);
        if (ticket == launched - 1)
            atomic_max(state + MEMBERS, launched);
        else if (ticket == 0)
            close_count(state, launched);
        shared[1] = ticket & CLOSED ? 0 : poll(state, MEMBERS, 1);
        shared[0] = shared[1] == launched ? launched_group() : ticket;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    Member member = {shared[0], shared[1]};
    barrier(CLK_LOCAL_MEM_FENCE);
    return member;
}

/* The last group to leave clears the state for the next launch. */
INLINE void leave(__global uint *state, uint n_levels) {
    acquire_and_release();
    if (atomic_inc(state + EXITS) < get_num_groups(0) - 1)
        return;
    acquire_and_release();
    for (uint word = ARRIVALS; word < COUNTERS + n_levels * LINE_WORDS; word += LINE_WORDS)
        state[word] = 0;
}

/* A step's groups ask for its weights while they wait for its input. */
INLINE void prefetch_constants(__global const char *pool, __constant Row *row, uint index,
                               uint count) {
    for (uint at = (index * GROUP + get_local_id(0)) * LINE_BYTES; at < row->constant_bytes;
         at += count * GROUP * LINE_BYTES)
        prefetch_line(pool + row->constants + at);
}

/* `times` gets the start, and then each row's end. In the mode ALONE there is one row, and the
 * launch itself orders it. */
KERNEL merged(__global char *arena, __global char *pool, __constant Row *table,
              __global uint *state, __global uint *times, uint2 rows, uint n_slots, int mode) {
    __local uint4 memory[LOCAL_BYTES / 16] __attribute__((aligned(128)));
    Member member = {launched_group(), get_num_groups(0)};
    if (mode != ALONE)
        member = join(state, (__local uint *)memory);
    if (mode == TIMED && member.index == 0 && get_local_id(0) == 0)
        times[0] = nanoseconds_now();
    /* The tasks go round the members. Each level starts with the next group of every compute unit,
     * so that it can prepare while the level before is still running. */
    uint next_member = 0, level = table[rows.x].level, in_level = 0, in_level_before = 0;
#pragma unroll 1
    for (uint r = rows.x; r < rows.y && member.count; r++) {
        __constant Row *row = table + r;
        if (row->level != level) {
            level = row->level, in_level_before = in_level, in_level = 0;
            next_member = (next_member + UNITS - 1) / UNITS * UNITS;
            next_member = next_member < member.count ? next_member : 0;
        }
        uint slots = row->per_group ? n_slots : 1, across = row->across;
        if (row->per_group)
            across *= (row->items * n_slots + row->per_group - 1) / row->per_group;
        uint n_tasks = across * row->down * (row->per_group ? 1 : n_slots);
        uint first = member.index - next_member + (member.index < next_member ? member.count : 0);
        next_member = (next_member + n_tasks) % member.count;
        in_level += n_tasks;
        if (first >= n_tasks)
            continue;

        prefetch_constants(pool, row, first, min(n_tasks, member.count));
        uint done = 0;
#pragma unroll 1
        for (uint index = first; index < n_tasks; index += member.count, done++) {
            uint line = index / across, slot = line / row->down;
            Task task = {{index - line * across, line - slot * row->down, slot},
                         memory,
                         state,
                         COUNTERS + (level - 1) * LINE_WORDS,
                         done ? 0 : in_level_before};
            run_part(row->part, task, arena, pool, (__constant char *)table + row->arguments,
                     slots);
            barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        }
        if (mode != ALONE && get_local_id(0) == 0)
            add_and_release(state + COUNTERS + level * LINE_WORDS, done);
        if (mode == TIMED && get_local_id(0) == 0)
            atomic_max(times + 1 + r, nanoseconds_now());
    }
    if (mode != ALONE && get_local_id(0) == 0)
        leave(state, table[rows.y - 1].level + 1);
}
