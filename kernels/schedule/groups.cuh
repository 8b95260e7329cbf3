// The schedule that the macro COLUMNS picks. Both have the same take_task.
#ifndef GPUPRIM_KERNELS_SCHEDULE_GROUPS_CUH
#define GPUPRIM_KERNELS_SCHEDULE_GROUPS_CUH

#if COLUMNS
#include "kernels/schedule/columns.cuh"
#else
#include "kernels/schedule/rows.cuh"
#endif

#endif
