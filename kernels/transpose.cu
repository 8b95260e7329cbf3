// Copies the groups of a box of columns, which has one axis of each kind, to rows that are `pitch`
// elements apart. A square of SIDE by SIDE turns in shared memory, so both sides move whole lines.
#include "kernels/common/box.h"
#include "kernels/lib/types.cuh"

constexpr u32 AT_ONCE = BLOCK_THREADS / SIDE, EACH = SIDE / AT_ONCE;

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    transpose(const __grid_constant__ Box box, Bits<TYPE> *rows, u32 pitch) {
  using Word = Either<sizeof(TYPE) == 8, u64, u32>;
  __shared__ Word square[SIDE][SIDE + 1];
  const Bits<TYPE> *data = reinterpret_cast<const Bits<TYPE> *>(box.data);
  const u32 across = (box.groups + SIDE - 1) / SIDE, down = (box.size + SIDE - 1) / SIDE;
  const u32 lane = threadIdx.x % SIDE, first = threadIdx.x / SIDE;
#pragma unroll 1
  for (u32 task = blockIdx.x; task < across * down; task += gridDim.x) {
    const u32 left = task % across * SIDE, top = task / across * SIDE;
    const Bits<TYPE> *column =
        data + min(left + lane, box.groups - 1) * box.axes[0][KEPT].step.offset;
    Word loaded[EACH];
#pragma unroll
    for (u32 i = 0; i < EACH; i++)
      loaded[i] =
          column[min(top + first + i * AT_ONCE, box.size - 1) * box.axes[0][REDUCED].step.offset];
    __syncthreads();
#pragma unroll
    for (u32 i = 0; i < EACH; i++)
      square[first + i * AT_ONCE][lane] = loaded[i];
    __syncthreads();
    // A row's last vector is loaded whole, so the last element also fills what follows it.
#pragma unroll
    for (u32 i = 0; i < EACH; i++)
      if (const u32 own = first + i * AT_ONCE; left + own < box.groups && top + lane < pitch)
        rows[(left + own) * pitch + top + lane] = Bits<TYPE>(square[lane][own]);
  }
}
