/* How a kernel is declared, and what it has of its work-group. merged/task.cl defines the same for
 * a kernel that shares its launch with others. So that it can, only a kernel's own body may ask for
 * the ids of its group and its global ids; it passes them to its functions.
 *
 * GROUP  work-items in a group, all along dimension 0 */

#ifndef WORK_GROUP_CL
#define WORK_GROUP_CL

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")

/* NVIDIA's compiler ignores a budget of registers for a kernel that states its group's size. */
#ifdef HAS_REGISTER_BUDGET
#define KERNEL __kernel void
#else
#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#endif

#ifndef MERGED
/* Declares all the local memory of a kernel. */
#define LOCAL_ARRAY(type, name, count) __local type name[count]
/* For a step with `waits_itself`: until all its work-items are here, it may read only constants. */
#define WAIT_FOR_INPUTS()
#endif

#endif
