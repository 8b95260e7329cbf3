// Works out the fields of each group from its aggregates. The macro FORMULAS is the body that does
// so, AGGREGATES declares its variables, and FORMULA_SLOTS says where its results go.
#include "kernels/common/formulas.h"
#include "kernels/lib/tuple.cuh"
#include "kernels/load/loader.cuh"

#define DECLARE_AGGREGATE(number, ...)                                                             \
  [[maybe_unused]] const f64 v##number = aggregate_at(&outputs, {__VA_ARGS__}, group);

DEVICE auto formulas([[maybe_unused]] const Outputs &outputs, [[maybe_unused]] u64 group,
                     [[maybe_unused]] const Numbers &numbers) {
  AGGREGATES(DECLARE_AGGREGATE)
  FORMULAS;
}

constexpr int SLOTS[] = FORMULA_SLOTS;

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    reduce_formulas(const __grid_constant__ Outputs outputs, u64 groups, Numbers numbers) {
#pragma unroll 1
  for (u64 group = blockIdx.x * BLOCK_THREADS + threadIdx.x; group < groups;
       group += gridDim.x * BLOCK_THREADS) {
    const auto results = formulas(outputs, group, numbers);
    each_index<sizeof SLOTS / sizeof(int)>([&](auto k) {
      constexpr int SLOT = SLOTS[decltype(k)::VALUE];
      output_real(&outputs, SLOT, group, get<decltype(k)::VALUE>(results));
    });
  }
}
