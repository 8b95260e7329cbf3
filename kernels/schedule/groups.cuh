// The schedule that the macros COLUMNS and STAGED pick. All have the same take_task.
#ifndef GPUPRIM_KERNELS_SCHEDULE_GROUPS_CUH
#define GPUPRIM_KERNELS_SCHEDULE_GROUPS_CUH

// A file is put in place only where it is first named, so what they share must come before the
// choice.
#include "kernels/load/vector.cuh"
#include "kernels/schedule/boxes.cuh"

#if STAGED
#include "kernels/schedule/staged.cuh"
#else
constexpr unsigned STAGE_BYTES = 0;
#if COLUMNS
#include "kernels/schedule/columns.cuh"
#else
#include "kernels/schedule/rows.cuh"
#endif
#endif

#endif
