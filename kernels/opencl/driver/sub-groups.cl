/* Turns on sub_group_broadcast and its companions, which the two extensions have in common. */

#if defined(cl_khr_subgroups) && !defined(cl_intel_subgroups)
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif
