// From elements to the keys of their counters, by the macros BINS, CHANNELS, COUNTERS and
// COUNTS_BYTES, and that of bins.cuh.
#ifndef GPUPRIM_KERNELS_OPS_BINNING_CUH
#define GPUPRIM_KERNELS_OPS_BINNING_CUH

#include "kernels/common/batch.h"
#include "kernels/common/histogram.h"
#include "kernels/ops/product_bins.cuh"

// With COUNTS_BYTES, bytes are counted as they are, and only their 256 values are selected, mapped
// and binned.
constexpr u32 SLOTS = BINS + EXTRA_SLOTS, STATE_WORDS = COUNTERS + RANK * sizeof(Extent) / 8;
constexpr u32 KEYS_PER_CHANNEL = COUNTS_BYTES ? 256 : SLOTS, KEYS = CHANNELS * KEYS_PER_CHANNEL;

using KeyLoader = Either<COUNTS_BYTES, ArrayLoader<RawBits>, Loader>;

struct Binner {
  Rule rules[RANK];
  Expressions expressions; // for bytes
  u64 *totals;
  u32 first_channel;
  ProductBins product = {};

  DEVICE Binner(const Batch &batch, const Rules &given, const Numbers &numbers)
      : expressions(numbers), totals(static_cast<u64 *>(batch.state)),
        first_channel(batch.first % CHANNELS) {
    each_index<RANK>([&](auto d) {
      constexpr u32 D = decltype(d)::VALUE;
      rules[D] = Dimension<D>::rule_for(given.of[D], histogram_extents(batch.state, COUNTERS) + D);
    });
  }

  // The whole block calls it, and then waits at a barrier.
  DEVICE void put_tables_in(uint4 *shared) {
    each_index<RANK>([&](auto d) {
      shared += Dimension<decltype(d)::VALUE>::put_table_in(shared, rules[d.VALUE]);
    });
  }

  // The whole block calls it, once its tables are in place, if it has so many elements to count.
  DEVICE void try_product(u64 elements) {
    if constexpr (MAY_USE_PRODUCT)
      product.fit(rules[0], elements);
  }

  // Calls use(search) with what for_each_key needs. A loop inside `use` has no choice left to make,
  // unless several dimensions need different searches.
  template <class Use> DEVICE void with_search(Use use) const {
    if constexpr (COUNTS_BYTES) {
      use(Known<GENERAL>());
    } else if constexpr (RANK == 1) {
      if constexpr (MAY_USE_PRODUCT)
        if (product.fits)
          return use(Known<PRODUCT>());
      Dimension<0>::choose_search(rules[0], use);
    } else {
      bool are_usual = true;
      each_index<RANK>([&](auto d) {
        using Own = Dimension<decltype(d)::VALUE>;
        Own::choose_search(rules[d.VALUE],
                           [&](auto search) { are_usual &= search.VALUE == Own::USUAL; });
      });
      if (are_usual)
        use(Known<NEAREST>());
      else
        use(Known<GENERAL>());
    }
  }

  static DEVICE constexpr bool is_guided(Search search) {
    return !COUNTS_BYTES && RANK == 1 && Dimension<0>::BINNING == BY_TABLE && search == GENERAL;
  }

  template <Search SEARCH, class V> DEVICE u32 slot_of(const V &values) const {
    if constexpr (SEARCH == PRODUCT) {
      return product.slot_of(get<0>(values));
    } else if constexpr (RANK == 1) {
      return 1 + Dimension<0>::bin_of<SEARCH>(rules[0], get<0>(values));
    } else {
      u32 number = 0;
      bool is_inside = true, any_nan = false;
      each_index<RANK>([&](auto d) {
        constexpr u32 D = decltype(d)::VALUE;
        using Own = Dimension<D>;
        u32 bin = 0;
        const auto find = [&](auto search) {
          bin = Own::template bin_of<decltype(search)::VALUE>(rules[D], get<D>(values));
        };
        if constexpr (SEARCH == NEAREST)
          find(Known<Own::USUAL>());
        else
          Own::choose_search(rules[D], find);
        number = number * Own::COUNT + bin;
        is_inside &= bin < Own::COUNT;
        // With moved edges, a number can stand for a NaN.
        any_nan |=
            Own::BINNING == BY_TABLE ? bin > Own::COUNT && bin != ~0U : is_nan(get<D>(values));
      });
      return 1 + (is_inside ? number : BINS + any_nan);
    }
  }

  // Calls use(i, key) for each of a KeyLoader's items that is taken. Item i stands at index + i *
  // STRIDE. With ALL it calls for the others too, which is quicker than a branch around each.
  template <u32 STRIDE = 1, bool ALL = false, class V, u32 N, Search SEARCH, class Use>
  DEVICE void for_each_key(const Items<V, N> &items, Known<SEARCH>, Use use) const {
    const u32 channel = (first_channel + items.index) % CHANNELS;
    constexpr bool IS_GUIDED = is_guided(SEARCH);
    i32 bins[N];
    if constexpr (IS_GUIDED)
      Dimension<0>::bins_by_guide(rules[0], items_at<0>(items).values, bins);
#pragma unroll
    for (u32 i = 0; i < N; i++) {
      const u32 base = (channel + i * STRIDE % CHANNELS) % CHANNELS * KEYS_PER_CHANNEL;
      if constexpr (COUNTS_BYTES)
        use(i, base + items.values[i]);
      else if (ALL || items.selected[i])
        use(i, base + (IS_GUIDED ? 1 + bins[i] : slot_of<SEARCH>(items.values[i])));
    }
  }

  // Calls use(slot) with the counter of the state that a key adds to, if there is one.
  template <class Use> DEVICE void with_slot(u32 key, Use use) const {
#if COUNTS_BYTES
    if (const TYPE byte = bit_cast<TYPE>(u8(key % 256)); expressions.selects(byte))
      Dimension<0>::choose_search(rules[0], [&](auto search) {
        use(key / 256 * SLOTS + slot_of<decltype(search)::VALUE>(expressions.value_of(byte)));
      });
#else
    use(key);
#endif
  }

  DEVICE void add_to_total(u32 key, u64 count) const {
    with_slot(key, [&](u32 slot) { atomicAdd(totals + slot, count); });
  }
};

#endif
