/* A library that stands between a process and OpenCL, to count calls and to stage faults. A program
 * that links it ahead of the loader has it under the plugin too, as with LD_PRELOAD. Without OpenCL
 * in the build there are no calls, and the counters stay at zero. */
#pragma once

#include <stdatomic.h>

typedef struct {
    /* What has happened. */
    atomic_long bytes_read, bytes_written; /* by transfer commands and maps for reading */
    atomic_long references; /* held to contexts, queues, buffers, programs, kernels and events */
    atomic_long contexts, source_builds, launches;
    atomic_long spinning_waits; /* clFinish and clWaitForEvents, which take a core on GPU drivers */

    /* What is to happen. */
    atomic_bool no_platform;
    atomic_bool cpu_driver;   /* every device says that it is a CPU */
    atomic_bool discrete_gpu; /* every device says that it is a GPU with memory of its own */
    atomic_bool other_driver; /* every driver says that it has another version */
    atomic_bool builds_fail;
    atomic_long lost_at_launch; /* every command fails once `launches` has reached this; 0: never */
    atomic_long launch_delay;   /* microseconds */
    atomic_bool launches_wait;  /* they block for as long as this is set */
    atomic_bool launches_idle;  /* they succeed at once and compute nothing */
} TestClShim;

__attribute__((visibility("default"))) extern TestClShim test_cl;
