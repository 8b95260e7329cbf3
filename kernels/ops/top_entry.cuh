// An element on its way into a top-k list, by the macro DESCENDING. Its index settles ties, so no
// two are equal.
#ifndef GPUPRIM_KERNELS_OPS_TOP_ENTRY_CUH
#define GPUPRIM_KERNELS_OPS_TOP_ENTRY_CUH

#include "kernels/common/topk.h"
#include "kernels/load/group_reader.cuh"
#include "kernels/ops/order_key.cuh"

constexpr u32 NO_INDEX = ~0U;

// The best has the least key.
struct alignas(2 * sizeof(Key)) Entry {
  Key key;
  u32 index; // in its group of the box
};

DEVICE Entry no_entry() { return {LAST_KEY, NO_INDEX}; }
DEVICE Key in_order(Key key) { return DESCENDING ? ~key & LAST_KEY : key; }

DEVICE bool precedes(Entry a, Entry b) {
  if constexpr (KEYS_ARE_WIDE)
    return a.key < b.key || (a.key == b.key && a.index < b.index);
  else
    return (u64(a.key) << 32 | a.index) < (u64(b.key) << 32 | b.index);
}

DEVICE Entry entry_of(Ordered value, u32 index) {
  return OMIT_NAN && is_nan(value) ? no_entry() : Entry{in_order(key_of(value)), index};
}

template <u32 N> DEVICE Entry entry_of(const Items<Values, N> &items, u32 i) {
  const Entry entry = entry_of(ordered_of(items.values[i]), items.index + i);
  return items.selected[i] ? entry : no_entry();
}

DEVICE bool sample_served(const TopPass &pass, u32 group) {
  const TopLimit &limit = pass.searches[group].limits[LIMIT_OF_SAMPLE];
  return limit.stored <= pass.capacity && (limit.stored >= pass.k || limit.lets_all_pass);
}

// The entry at place `rank` of a sorted list of so many. The key has lost the sign of 0, so the
// value is read again.
DEVICE void deliver(const TopPass &pass, const Outputs &outputs, const GroupReader &reader,
                    u32 group, u32 index, u32 count, u32 rank) {
  Placed item = placed_nothing(pass.order);
  if (rank < count) {
    using Value = Either<KEYS_ARE_REAL, f64, Either<KEY_KIND == KIND_SIGNED, i64, u64>>;
    item = {bit_cast<u64>(Value(ordered_of(reader.item(index).values[0]))),
            u64(box_step(&reader.box, REDUCED, index, reader.place).position)};
  }
  if (!pass.records) {
    top_write(&outputs, pass.order, reader.place.group, rank, item);
    return;
  }
  void *record = pass.records + group * top_record_bytes(pass.k);
  if (rank < count)
    top_items(record)[count - 1 - rank] = item;
  if (!rank)
    *static_cast<u64 *>(record) = count;
}

DEVICE void deliver(const TopPass &pass, const Outputs &outputs, const GroupReader &reader,
                    u32 group, const Entry *list, u32 count, u32 rank) {
  deliver(pass, outputs, reader, group, rank < count ? list[rank].index : NO_INDEX, count, rank);
}

// The places that there are to deliver.
DEVICE u32 delivered_length(const TopPass &pass) {
  return pass.records ? pass.k : pass.order.length;
}

#endif
