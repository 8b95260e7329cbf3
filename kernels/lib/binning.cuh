// From elements to the keys of their counters, by the macros BINS, CHANNELS and BINNING.
#ifndef GPUPRIM_BINNING_CUH
#define GPUPRIM_BINNING_CUH

#include "chunk.h"
#include "histogram.h"
#include "lib/selection.cuh"

// Bytes are counted as they are, and only their 256 values are selected, mapped and binned.
constexpr bool COUNTS_BYTES = sizeof(TYPE) == 1;
constexpr u32 SLOTS = BINS + EXTRA_SLOTS, STATE_WORDS = CHANNELS * SLOTS + sizeof(Extent) / 8;
constexpr u32 KEYS_PER_CHANNEL = COUNTS_BYTES ? 256 : SLOTS, KEYS = CHANNELS * KEYS_PER_CHANNEL;

// Of load_tile.
constexpr u32 TILE = BLOCK_THREADS * ITEMS_PER_THREAD;

using Sample = Either<is_same<Value, f32>, f32, f64>;

// A 64-bit integer rounded down lies on the same side of every edge as the integer itself.
template <class T> DEVICE Sample rounded_down(T value) {
  if constexpr (is_real<T> || sizeof value < 8)
    return value;
  else
    return is_signed<T> ? __ll2double_rd(value) : __ull2double_rd(value);
}

template <class T> DEVICE Sample rounded_up(T value) {
  if constexpr (is_real<T> || sizeof value < 8)
    return value;
  else
    return is_signed<T> ? __ll2double_ru(value) : __ull2double_ru(value);
}

DEVICE Extent *extent_of(void *state) {
  return reinterpret_cast<Extent *>(static_cast<u64 *>(state) + CHANNELS * SLOTS);
}

// Each of these four gives a bin, or -1 for below. Only the first knows above.
template <class T> DEVICE i32 bin_by_value(T value) {
  if constexpr (is_real<T>)
    return 0;
  else
    return i32(min(max(value, T(is_signed<T> ? -1 : 0)), T(BINS)));
}

// A product finds the nearest edge; that edge, worked out exactly, decides the side. There is no
// table and no branch, so samples on the edges cost no more than others.
DEVICE i32 bin_by_nearest_edge(const Rule &rule, Sample sample) {
  i32 edge;
  if constexpr (is_same<Sample, f32>) {
    const f32 share = __saturatef((sample - f32(rule.start)) * rule.per_span);
    edge = bit_cast<i32>(fma(share, f32(BINS - 1), 0x1p23F)) - bit_cast<i32>(0x1p23F);
  } else {
    edge = min(max(__double2int_rn((sample - rule.start) * rule.per_step), 0), BINS - 1);
  }
  // edge * step without a conversion: the double whose low word is `edge` is 2^52 + edge.
  const f64 offset =
      fma(bit_cast<f64>(0x43300000ULL << 32 | u32(edge)), rule.step, -0x1p52 * rule.step);
  return edge - (sample < Sample(rule.start + offset));
}

// For edges so close that rounding moves them past each other's places, or so large or small that
// a product would overflow.
DEVICE i32 bin_by_search(const Rule &rule, Sample sample) {
  const i32 guess = min(max(__double2int_rn((sample - rule.start) * rule.per_step), 0), BINS - 1);
  i32 low = max(guess - i32(rule.reach), 0) - 1, high = min(guess + i32(rule.reach), BINS - 1);
#pragma unroll 1
  while (low < high) {
    const i32 middle = (low + high + 1) / 2;
    const f64 edge = rule.stretch * (rule.start + middle * rule.step);
    if (Sample(edge < rule.high ? edge : rule.high) <= sample)
      low = middle;
    else
      high = middle - 1;
  }
  return low;
}

DEVICE i32 bin_by_table(const Rule &rule, Sample sample) {
  i32 bin = -1;
#pragma unroll
  for (i32 step = 1 << 26; step; step /= 2)
    if (step <= BINS) {
      const i32 next = min(bin + step, BINS - 1);
      bin = __ldg(static_cast<const Sample *>(rule.table) + next) <= sample ? next : bin;
    }
  return bin;
}

struct Binner {
  Rule rule;
  u64 *totals;
  u32 first_channel;

  DEVICE Binner(const Chunk &chunk, const Rule &given)
      : rule(BINNING == BY_EXTENT
                 ? rule_of_extent(*extent_of(chunk.state), BINS, is_same<Sample, f32>)
                 : given),
        totals(static_cast<u64 *>(chunk.state)), first_channel(chunk.first % CHANNELS) {}

  DEVICE bool is_near() const {
    return BINNING == BY_NEAREST_EDGE || (BINNING == BY_EXTENT && rule.reach == 0);
  }

  DEVICE u32 slot_of(TYPE element, bool near) const {
    const Value value = value_of(element);
    if (BINNING == BY_VALUE)
      return 1 + bin_by_value(value);
    const Sample sample = rounded_down(value);
    const i32 bin = BINNING == BY_TABLE ? bin_by_table(rule, sample)
                    : near              ? bin_by_nearest_edge(rule, sample)
                                        : bin_by_search(rule, sample);
    return 1 + (rounded_up(value) <= Sample(rule.high) ? bin : BINS + is_nan(value));
  }

  // Calls use(i, key) for each element that is taken. Element i stands at index + i * STRIDE.
  template <u32 STRIDE = 1, u32 N, class Use>
  DEVICE void for_each_key(const TYPE (&elements)[N], u32 index, Use use) const {
    const u32 channel = (first_channel + index) % CHANNELS;
    const auto each = [&](bool near) {
#pragma unroll
      for (u32 i = 0; i < N; i++) {
        const u32 base = (channel + i * STRIDE % CHANNELS) % CHANNELS * KEYS_PER_CHANNEL;
        if (COUNTS_BYTES)
          use(i, base + bit_cast<Bits<TYPE>>(elements[i]));
        else if (is_selected(elements[i]))
          use(i, base + slot_of(elements[i], near));
      }
    };
    if (is_near())
      each(true);
    else
      each(false);
  }

  // The keys of one element a thread for each of ITEMS_PER_THREAD rows; `absent` where there is
  // none.
  DEVICE void load_tile(const Chunk &chunk, u32 tile, u32 (&keys)[ITEMS_PER_THREAD],
                        u32 absent) const {
    const u32 index = tile * TILE + threadIdx.x;
    const TYPE *data = static_cast<const TYPE *>(chunk.data) + index;
    const bool whole = chunk.count - tile * TILE >= TILE;
    TYPE elements[ITEMS_PER_THREAD];
    if (whole) {
#pragma unroll
      for (u32 i = 0; i < ITEMS_PER_THREAD; i++)
        elements[i] = data[i * BLOCK_THREADS];
    } else {
#pragma unroll
      for (u32 i = 0; i < ITEMS_PER_THREAD; i++)
        elements[i] = index + i * BLOCK_THREADS < chunk.count ? data[i * BLOCK_THREADS] : TYPE();
    }
#pragma unroll
    for (u32 &key : keys)
      key = absent;
    for_each_key<BLOCK_THREADS>(elements, index, [&](u32 i, u32 key) { keys[i] = key; });
    if (whole)
      return;
#pragma unroll
    for (u32 i = 0; i < ITEMS_PER_THREAD; i++)
      keys[i] = index + i * BLOCK_THREADS < chunk.count ? keys[i] : absent;
  }

  // `count` may have wrapped below zero.
  DEVICE void add_to_total(u32 key, u64 count) const {
    if (!COUNTS_BYTES)
      atomicAdd(totals + key, count);
    else if (const TYPE byte = bit_cast<TYPE>(Bits<TYPE>(key % 256)); is_selected(byte))
      atomicAdd(totals + key / 256 * SLOTS + slot_of(byte, is_near()), count);
  }
};

#endif
