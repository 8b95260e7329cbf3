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

// They start crossed over, and stay so if the thread finds nothing.
template <class Value> struct Ends {
  Value least = outermost<Value>(true), greatest = outermost<Value>(false);

  DEVICE void add(Value value) {
    if (can_be_an_end(value)) {
      least = min(least, value);
      greatest = max(greatest, value);
    }
  }
};

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    histogram_extent(Batch batch, Numbers numbers) {
  if (batch.fresh)
    clear_words(batch.state, COUNTERS);
  auto ends = tuple_by<RANK>([](auto d) { return Ends<ValueAt<decltype(d)::VALUE>>(); });
  for_each(Loader(batch.data, numbers), batch, [&](const Values &values) {
    each_index<RANK>(
        [&](auto d) { get<decltype(d)::VALUE>(ends).add(get<decltype(d)::VALUE>(values)); });
  });
  // A fresh state holds old extents, so the blocks meet elsewhere.
  u64 *findings = batch.sync->findings;
  each_index<RANK>([&](auto d) {
    constexpr u32 D = decltype(d)::VALUE;
    const auto own = get<D>(ends);
    Extent extent{};
    if (own.least <= own.greatest)
      extent = {~Dimension<D>::code_of(own.least), Dimension<D>::code_of(own.greatest)};
    if (D)
      __syncthreads();
    extent = block_reduce(extent, [](Extent a, Extent b) { return outer_of(a, b); });
    if (threadIdx.x == 0) {
      atomicMax(&findings[2 * D], extent.least);
      atomicMax(&findings[2 * D + 1], extent.greatest);
    }
  });
  LastBlock<true> last_block{{batch.sync}};
  last_block.arrive();
  if (!last_block.falls_to_this_block() || threadIdx.x >= RANK)
    return;
  Extent &total = histogram_extents(batch.state, COUNTERS)[threadIdx.x];
  total =
      outer_of(batch.fresh ? Extent{} : total, {atomicExch(&findings[2 * threadIdx.x], 0ULL),
                                                atomicExch(&findings[2 * threadIdx.x + 1], 0ULL)});
}
