// A few quantiles of groups that are too long for a block's registers. The block reads its group
// once for each digit, and counts that digit for all QUANTILES together.
#include "kernels/lib/block.cuh"
#include "kernels/lib/sort.cuh"
#include "kernels/ops/group_keys.cuh"

constexpr u32 READS = (KEY_BITS + 11) / 12, DIGIT = (KEY_BITS + READS - 1) / READS;
// The last is for keys that begin as no target does.
constexpr u32 DIGIT_BINS = 1 << DIGIT, SPARE_BIN = (READS > 1 ? QUANTILES : 1) * DIGIT_BINS;

// The lower neighbour of a quantile.
struct Target {
  Key key;           // its digits so far
  u32 rank;          // among the keys with those
  u32 first_bin = 0; // which targets with the same digits share
};

struct LongGroup {
  const GroupReader &reader;
  u32 *bins; // between passes, each has the keys in those before it
  Target targets[QUANTILES];

  template <class Visit> DEVICE void count(Visit visit) const {
    __syncthreads();
    for (u32 bin = threadIdx.x; bin <= SPARE_BIN; bin += BLOCK_THREADS)
      bins[bin] = 0;
    __syncthreads();
    reader.read_tiles<BLOCK_THREADS>(threadIdx.x, 0, 1, visit);
    __syncthreads();
    block_scan<SPARE_BIN + 1>([&](u32 bin) -> u32 & { return bins[bin]; });
  }

  DEVICE Census count_first_digit() const {
    CensusTaker taker;
    count([&](const auto &items) {
      taker.add(items);
#pragma unroll
      for (u32 i = 0; i < VECTOR; i++)
        shared_increment<1>(bins, u32(key_or_last(items, i) >> (KEY_WIDTH - DIGIT)));
    });
    if (HAS_WHERE)
      taker.taken = block_reduce_to_all(taker.taken, Plus());
    if (KEYS_ARE_REAL)
      taker.nans = block_reduce_to_all(taker.nans, Plus());
    return taker.census(reader.box);
  }

  // That between these bits.
  DEVICE void count_digit(u32 top, u32 shift) {
    const Key known = ~Key{0} << top;
#pragma unroll
    for (u32 t = 0; t < QUANTILES; t++) {
      targets[t].first_bin = t * DIGIT_BINS;
#pragma unroll
      for (u32 earlier = 0; earlier < t; earlier++)
        if (targets[earlier].key == targets[t].key)
          targets[t].first_bin = targets[earlier].first_bin;
    }
    count([&](const auto &items) {
#pragma unroll
      for (u32 i = 0; i < VECTOR; i++) {
        const Key key = key_or_last(items, i);
        u32 first = SPARE_BIN;
#pragma unroll
        for (const Target &target : targets)
          first = (key & known) == target.key ? target.first_bin : first;
        shared_increment<1>(bins, min(first + u32((key & ~known) >> shift), SPARE_BIN));
      }
    });
  }

  // DIGIT_BINS if the rank is past all keys with the target's digits.
  DEVICE u32 digit_at(const Target &target, u32 rank) const {
    const u32 *own = bins + target.first_bin;
    u32 digit = 0;
#pragma unroll
    for (u32 step = DIGIT_BINS / 2; step; step /= 2)
      digit += own[digit + step] - *own <= rank ? step : 0;
    return own[DIGIT_BINS] - *own <= rank ? DIGIT_BINS : digit;
  }

  // It stays within the bins even if the input has changed since the last pass.
  DEVICE void move(Target &target, u32 shift) const {
    const u32 digit = min(digit_at(target, target.rank), DIGIT_BINS - 1);
    target.key |= Key(digit) << shift;
    target.rank -= bins[target.first_bin + digit] - bins[target.first_bin];
  }

  DEVICE Key least_above(Key key) const {
    Key gap = ~Key{0};
    reader.read_tiles<BLOCK_THREADS>(threadIdx.x, 0, 1, [&](const auto &items) {
#pragma unroll
      for (u32 i = 0; i < VECTOR; i++)
        gap = min(gap, key_or_last(items, i) + ~key);
    });
    return key + 1 + block_reduce_to_all(gap, [](Key a, Key b) { return min(a, b); });
  }
};

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, LEAST_BLOCKS)
    quantile_long(const __grid_constant__ Box box, const __grid_constant__ Quantiles wanted,
                  const __grid_constant__ Outputs outputs, Numbers numbers) {
  __shared__ u32 bins[SPARE_BIN + 1];
  const Loader loader(nullptr, numbers);
#pragma unroll 1
  for (u32 number = blockIdx.x; number < box.groups; number += gridDim.x) {
    const GroupReader reader(loader, box, number);
    LongGroup group{reader, bins, {}};
    const Census census = group.count_first_digit();
#pragma unroll
    for (u32 t = 0; t < QUANTILES; t++)
      group.targets[t].rank =
          u32(quantile_neighbours(wanted.items[t], max(census.numbers, u64{1})).first);
#pragma unroll 1
    for (u32 top = KEY_WIDTH - DIGIT; top > KEY_PADDING; top -= min(top - KEY_PADDING, DIGIT)) {
#pragma unroll
      for (Target &target : group.targets)
        group.move(target, top);
      group.count_digit(top, top - min(top - KEY_PADDING, DIGIT));
    }
    if (threadIdx.x == 0)
      census_write(&outputs, &wanted, reader.place.group, census);
#pragma unroll 1
    for (u32 t = 0; t < QUANTILES; t++) {
      const Target target = take_first(group.targets);
      const auto find = [&](Neighbours both, Key &first, Key &second) {
        const u32 next = group.digit_at(target, target.rank + u32(both.second - both.first));
        first = target.key | Key(group.digit_at(target, target.rank)) << KEY_PADDING;
        second =
            next < DIGIT_BINS ? target.key | Key(next) << KEY_PADDING : group.least_above(first);
      };
      const ValueBits value = find_quantile(wanted, wanted.items[t], census, find);
      if (threadIdx.x == 0)
        quantile_write(&outputs, wanted.items[t], reader.place.group, value);
    }
  }
}
