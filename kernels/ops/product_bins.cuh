// The bin of a 16-bit value by one product in f32, as if nothing were rounded. So few values lie
// near an edge that this is nearly always right for all of them, and a block finds out if it is.
#ifndef GPUPRIM_KERNELS_OPS_PRODUCT_BINS_CUH
#define GPUPRIM_KERNELS_OPS_PRODUCT_BINS_CUH

#include "kernels/ops/bins.cuh"

#ifndef MAY_USE_PRODUCT
#define MAY_USE_PRODUCT 0
#endif

struct ProductBins {
  using Bins = Dimension<0>;
  static constexpr u32 COUNT = Bins::COUNT;
  static constexpr f32 SLOT_ZERO = 0x1p23F; // the last digits of a sum with it are a whole number

  bool fits;
  f32 start, per_step, top, least_argument;

  // It never falls as the value rises. Rounding down keeps a tiny value on its side of 0.
  template <class Value> DEVICE u32 slot_of(Value value) const {
    const f32 sample = f32(value), place = Bins::IS_MOVED ? approximate_log2(sample) : sample;
    const f32 raised = __fmaf_rd(__fadd_rd(place, -start), per_step, SLOT_ZERO + 1);
    const f32 slot = fmin(fmax(raised, SLOT_ZERO), SLOT_ZERO + COUNT);
    const bool is_number = Bins::IS_MOVED ? sample >= least_argument : !is_nan(value);
    const f32 outside = SLOT_ZERO + COUNT + (is_number ? 1 : 2);
    return bit_cast<u32>(is_number & (sample <= top) ? slot : outside) - bit_cast<u32>(SLOT_ZERO);
  }

  // The values of T but NaN, in order from number FIRST to number LAST.
  template <class T> struct InOrder {
    static constexpr i32 LAST = is_same<T, f16>    ? 0x7c00
                                : is_same<T, bf16> ? 0x7f80
                                                   : 0xffff >> is_signed<T>;
    static constexpr i32 FIRST = Bins::IS_MOVED || is_same<T, u16> ? 0 : -LAST - is_signed<T>;
    static DEVICE auto at(i32 number) {
      return widened(bit_cast<T>(u16(is_real<T> && number < 0 ? 0x8000 - number : number)));
    }
  };

  // Neither this nor the search ever falls, so they agree if they reach each slot together.
  template <class Order> DEVICE bool reaches_as_search(const Rule &rule, u32 slot) const {
    i32 low = Order::FIRST, high = Order::LAST + 1;
#pragma unroll 1
    while (low < high) {
      const i32 middle = (low + high) >> 1;
      if (slot_of(Order::at(middle)) >= slot)
        high = middle;
      else
        low = middle + 1;
    }
    bool agrees = true;
#pragma unroll 1
    for (i32 number = max(low - 1, Order::FIRST); number <= min(low, Order::LAST); number++) {
      const u32 found = 1 + Bins::bin_of<GENERAL>(rule, Order::at(number));
      agrees &= (found >= slot) == (number == low);
    }
    return agrees;
  }

  // The whole block calls it. It leaves a block with too few elements for that to pay unfit.
  template <class T = TYPE> DEVICE void fit(const Rule &rule, u64 elements) {
    // Logarithms are a little off, and powers of the base stand on the very edges.
    constexpr u32 TRIES = Bins::IS_MOVED ? 7 : 1, ELEMENTS_A_BIN = 96, LEAST_ELEMENTS = 1 << 14;
    if (elements < LEAST_ELEMENTS + ELEMENTS_A_BIN * COUNT || !(rule.per_step > 0) || rule.is_whole)
      return;
    least_argument = rule.guide.least_argument;
    top = f32(sample_below(rule.top, F32_SAMPLES));
    per_step = -f32(sample_below(-rule.per_step, F32_SAMPLES));
    if (!is_finite(per_step))
      return;
#pragma unroll 1
    for (u32 tries = 0; tries < TRIES && !fits; tries++) {
      const i32 nudges = tries % 2 ? (tries + 1) / 2 : -i32(tries / 2);
      start = f32(rule.start - nudges * 0x1p-20);
      bool agrees = true;
#pragma unroll 1
      for (u32 slot = 1 + threadIdx.x; agrees && slot <= COUNT + 1; slot += BLOCK_THREADS)
        agrees = reaches_as_search<InOrder<T>>(rule, slot);
      fits = !__syncthreads_or(!agrees);
    }
  }
};

#endif
