// The quantiles of short groups, such as the pixels of a stack of frames. A thread sorts a whole
// group in its registers.
#include "kernels/lib/sort.cuh"
#include "kernels/ops/group_keys.cuh"

constexpr u32 KEYS = LOADS * VECTOR;

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    quantile_threads(const __grid_constant__ Box box, const __grid_constant__ Quantiles wanted,
                     const __grid_constant__ Outputs outputs, Numbers numbers) {
  const Loader loader(nullptr, numbers);
#pragma unroll 1
  for (u32 number = blockIdx.x * BLOCK_THREADS + threadIdx.x; number < box.groups;
       number += gridDim.x * BLOCK_THREADS) {
    const GroupReader reader(loader, box, number);
    CensusTaker taker;
    Key keys[KEYS];
    taker.read<LOADS>(reader, 0, 1, keys);
    thread_sort(keys);
    const Census census = taker.census(box);
    const auto find = [&](Neighbours both, Key &first, Key &second) {
      first = pick<KEYS>(keys, u32(both.first));
      second = pick<KEYS>(keys, u32(both.second));
    };
    census_write(&outputs, &wanted, reader.place.group, census);
#pragma unroll 1
    for (const Quantile *each = wanted.items; each < wanted.items + wanted.count; each++)
      quantile_write(&outputs, *each, reader.place.group,
                     find_quantile(wanted, *each, census, find));
  }
}
