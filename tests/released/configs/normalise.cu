// Divides x by its length in one launch: every block waits at a grid barrier for the others' sums.
#include <cooperative_groups.h>
#include <cub/block/block_reduce.cuh>
#include <stdint.h>

template <class T> __global__ void normalise(uint64_t n, T *x, double *sum_of_squares) {
  using Reduce = cub::BlockReduce<double, BLOCK_THREADS>;
  __shared__ typename Reduce::TempStorage room;
  const auto grid = cooperative_groups::this_grid();

  double own = 0;
  for (uint64_t i = grid.thread_rank(); i < n; i += grid.size())
    own += double(x[i]) * x[i];
  const double of_block = Reduce(room).Sum(own);
  if (threadIdx.x == 0)
    atomicAdd(sum_of_squares, of_block);

  grid.sync();

  const T scale = rsqrt(*sum_of_squares);
  for (uint64_t i = grid.thread_rank(); i < n; i += grid.size())
    x[i] *= scale;
}
