// The first pass of range = auto: the least and greatest finite sample.
#include "lib/binning.cuh"
#include "lib/block.cuh"
#include "lib/tiles.cuh"

// Codes are in the order of their reals.
DEVICE u64 code_of(f64 real) {
  const u64 bits = bit_cast<u64>(real + 0.0); // -0 becomes 0
  return bits >> 63 ? ~bits : bits | 1ULL << 63;
}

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

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) histogram_extent(Chunk chunk) {
  // They start crossed over, and stay so if the thread finds nothing.
  Value least = outermost<Value>(true), greatest = outermost<Value>(false);
  for_each(static_cast<const TYPE *>(chunk.data), chunk.count, [&](TYPE element, u32) {
    const Value value = value_of(element);
    if (is_selected(element) && can_be_an_end(value)) {
      least = min(least, value);
      greatest = max(greatest, value);
    }
  });

  Extent extent{};
  if (least <= greatest)
    extent = {~code_of(rounded_down(least)), code_of(rounded_up(greatest))};
  extent = block_reduce(extent, [](Extent a, Extent b) {
    return Extent{max(a.least, b.least), max(a.greatest, b.greatest)};
  });
  if (threadIdx.x == 0) {
    atomicMax(&extent_of(chunk.state)->least, extent.least);
    atomicMax(&extent_of(chunk.state)->greatest, extent.greatest);
  }
}
