// The first pass of range = auto: the least and greatest finite sample.
#include "kernels/lib/block.cuh"
#include "kernels/lib/grid.cuh"
#include "kernels/ops/binning.cuh"
#include "kernels/schedule/flat.cuh"

template <class T> DEVICE T outermost(bool top) {
  if constexpr (is_real<T>)
    return top ? infinity<T>() : -infinity<T>();
  else
    return T(~Bits<T>() >> is_signed<T> ^ (top ? 0 : ~Bits<T>()));
}

template <class T> DEVICE bool can_be_an_end(T value) {
  if constexpr (is_real<T>)
    return is_finite(value);
  else
    return true;
}

DEVICE Extent outer_of(Extent a, Extent b) {
  return {max(a.least, b.least), max(a.greatest, b.greatest)};
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    histogram_extent(Batch batch, Numbers numbers) {
  if (batch.fresh)
    clear_words(batch.state, CHANNELS * SLOTS);

  // They start crossed over, and stay so if the thread finds nothing.
  Value least = outermost<Value>(true), greatest = outermost<Value>(false);
  for_each(Loader(batch.data, numbers), batch, [&](Value value) {
    if (can_be_an_end(value)) {
      least = min(least, value);
      greatest = max(greatest, value);
    }
  });

  Extent extent{};
  if (least <= greatest)
    extent = {~code_of(least), code_of(greatest)};
  extent = block_reduce(extent, [](Extent a, Extent b) { return outer_of(a, b); });

  // A fresh state holds an old extent, so the blocks meet elsewhere.
  u64 *findings = batch.sync->findings;
  if (threadIdx.x == 0) {
    atomicMax(&findings[0], extent.least);
    atomicMax(&findings[1], extent.greatest);
  }
  LastBlock<true> last_block{{batch.sync}};
  last_block.arrive();
  if (!last_block.falls_to_this_block() || threadIdx.x != 0)
    return;
  Extent &total = *extent_of(batch.state);
  total = outer_of(batch.fresh ? Extent{} : total,
                   {atomicExch(&findings[0], 0ULL), atomicExch(&findings[1], 0ULL)});
}
