// What the kernels for the quantiles of whole groups share.
#ifndef GPUPRIM_KERNELS_OPS_GROUP_KEYS_CUH
#define GPUPRIM_KERNELS_OPS_GROUP_KEYS_CUH

#include "kernels/common/quantiles.h"
#include "kernels/load/group_reader.cuh"
#include "kernels/ops/order_key.cuh"

// Any element that has no rank gets the last key, so that it changes no other's.
template <u32 N> DEVICE Key key_or_last(const Items<Values, N> &items, u32 i) {
  return items.selected[i] ? key_of(ordered_of(items.values[i])) : LAST_KEY;
}

struct CensusTaker {
  u32 taken = 0, nans = 0;

  template <u32 N> DEVICE void add(const Items<Values, N> &items) {
#pragma unroll
    for (u32 i = 0; i < N; i++) {
      taken += HAS_WHERE && items.selected[i];
      nans += items.selected[i] && is_nan(ordered_of(items.values[i]));
    }
  }

  // So many vectors from `first` on, `step` apart, into `keys`.
  template <u32 COUNT>
  DEVICE void read(const GroupReader &reader, u32 first, u32 step, Key (&keys)[COUNT * VECTOR]) {
    reader.read<COUNT>(first, step, [&](u32 load, const auto &items) {
      add(items);
#pragma unroll
      for (u32 i = 0; i < VECTOR; i++)
        keys[load * VECTOR + i] = key_or_last(items, i);
    });
  }

  DEVICE Census census(const Box &box) const {
    return {(HAS_WHERE ? taken : box.size) - nans, nans};
  }
};

// find(neighbours, first, second) sets the keys at both ranks. It is called even for a group that
// lacks the quantile, since it may have barriers.
template <class Find>
DEVICE ValueBits find_quantile(const Quantiles &wanted, Quantile quantile, Census census,
                               Find find) {
  const Neighbours both = quantile_neighbours(quantile, max(census.numbers, u64{1}));
  Key first, second;
  find(both, first, second);
  if (!census_has_quantiles(&wanted, census))
    return quantile_lacking(&wanted, quantile);
  Quantiles known = wanted;
  known.format = {KEY_KIND, KEY_BITS};
  return quantile_value(&known, quantile, both.weight, long_key(first), long_key(second));
}

#endif
