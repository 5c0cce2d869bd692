/* Plays CUDA's driver, as a libcuda.so.1 that a test links. Its device memory is the host's, and
 * what it exports, the shim can import while `test_cl.shares_memory` is set. */
#pragma once

#include <stdatomic.h>

#pragma GCC visibility push(default)

typedef struct {
    /* What has happened. */
    atomic_long calls, copies, allocations;
    atomic_uint context_flags;
    atomic_long objects; /* handles, address ranges, mappings, events and contexts that are held */

    /* What is to happen. */
    atomic_long failing_call; /* the call of this number fails; 0: none does */
    atomic_bool copies_fail, loses_writes;
    atomic_bool has_other_card; /* in place of OpenCL's */
    atomic_int frames_device;   /* the card that a frame's pointer is on */
    atomic_bool frames_have_no_context;
} TestCuda;

extern TestCuda test_cuda;

#pragma GCC visibility pop
