// What becomes of a group's summaries, one for each value of the elements: they are added to the
// group's record, or finished into the fields. The macro REDUCED_VALUES says what each needs.
#ifndef GPUPRIM_KERNELS_OPS_GROUP_RESULT_CUH
#define GPUPRIM_KERNELS_OPS_GROUP_RESULT_CUH

#include "kernels/common/box.h"
#include "kernels/common/reduce_fields.h"
#include "kernels/ops/statistics.cuh"

struct Declared {
  u32 part_members, record_members; // those that threads find, and those of a record
  u32 part_offset, record_offset;   // after those of the values before it
  u32 fields, long_fields;
  u64 slots, more_slots;
};

constexpr Declared DECLARED[] = REDUCED_VALUES;
constexpr u32 VALUE_COUNT = SIZE_OF<Values>;

DEVICE RedoList redo_list(const Targets &targets, u32 value) {
  const auto moved = [&](auto *first) {
    return reinterpret_cast<decltype(first)>(reinterpret_cast<char *>(first) +
                                             value * targets.redo_bytes);
  };
  const RedoList &first = targets.redo;
  return {first.counts + value, moved(first.shared_sums), moved(first.groups), moved(first.end)};
}

DEVICE void ask_for_redo(const RedoList &list, const Box &box, u32 number) {
  number += box.firsts[GROUPS];
  if (box.size <= MOST_IN_SMALL_GROUP) {
    list.groups[atomicAdd(&list.counts->small, 1U)] = number;
    return;
  }
  const u32 turn = atomicAdd(&list.counts->large, 1U);
  *(list.end - 1 - turn) = number;
#pragma unroll 1
  for (u32 word = 0; turn < MOST_SHARED_SUMS && word < sizeof(SharedSum) / 8; word++)
    reinterpret_cast<u64 *>(list.shared_sums + turn)[word] = 0;
}

// For value number K.
template <u32 K> struct GroupResult {
  using Value = ValueAt<K>;
  static constexpr u32 PART_MEMBERS = DECLARED[K].part_members,
                       RECORD_MEMBERS = DECLARED[K].record_members;
  static constexpr u32 PART_OFFSET = DECLARED[K].part_offset,
                       RECORD_OFFSET = DECLARED[K].record_offset;
  using Operators = Statistics<Value, PART_MEMBERS, true>;
  using Sum = decltype(Operators::bracketed_sum);

  static DEVICE LimbWindow window() {
    return is_same<Value, f32> ? LimbWindow{F32_FIRST_LIMB, F32_LIMBS} : LimbWindow{0, EXACT_LIMBS};
  }

  // All but its numbers is known here, so finishing shrinks to the fields that are asked for.
  static DEVICE Reduction compiled(const Reduction &given) {
    constexpr Declared OWN = DECLARED[K];
    return {RECORD_MEMBERS,
            OWN.fields,
            OWN.long_fields,
            KIND<Value>,
            KIND<UserCombine::Type>,
            window(),
            given.ddof,
            given.identity,
            {OWN.slots, OWN.more_slots}};
  }

  static DEVICE char *record_of(const Targets &targets, i64 group) {
    return targets.records + group * RECORD_BYTES + RECORD_OFFSET;
  }

  static DEVICE u32 *packed_sum_of(char *record) {
    return reinterpret_cast<u32 *>(record + member_offset(RECORD_MEMBERS, PACKED_SUM));
  }

  static DEVICE char *partial_of(const Targets &targets, const Box &box, u32 number, u32 split) {
    return targets.partials + (box.first_partial + u64(split) * box.groups + number) * PART_BYTES +
           PART_OFFSET;
  }

  // From indices in the group to positions.
  static DEVICE Place locate(const Box &box, u32 number, Summary &summary) {
    const Place first = box_group(&box, number);
    const auto locate_one = [&](Extreme &extreme) {
      if (extreme.place)
        extreme.place = box_step(&box, REDUCED, u32(extreme.place) - 1, first).position + 1;
    };
    if (Operators::is_wanted(LEAST))
      locate_one(summary.least);
    if (Operators::is_wanted(GREATEST))
      locate_one(summary.greatest);
    if (!Operators::is_wanted(COUNTS))
      summary.counts.kept = box.size;
    return first;
  }

  static DEVICE void finish(const Targets &targets, const Reduction &reduction, const Box &box,
                            u32 number, Summary summary) {
    const i64 group = locate(box, number, summary).group;
    const Finishing to = {&targets.outputs, compiled(reduction), u64(group), summary.counts.kept};
    finish_summary(&to, &summary);
    if (!Operators::is_wanted(BRACKET))
      return;
    const Bracket bracket = summary.bracket;
    const f64 rough = Sum::rough(bracket), least = bracket.high + bracket.below;
    const f64 sum = is_finite(rough) ? least : rough;
    finish_real_sum(&to, sum, sum / f64(to.count));
    if (is_finite(rough) && !(least == bracket.high + bracket.above && is_finite(least)))
      ask_for_redo(redo_list(targets, K), box, number);
  }

  // A record is merged with others later, so it needs the sum itself, and not only its rounding.
  static DEVICE void record(const Targets &targets, Operators &operators, const Box &box,
                            u32 number, Summary summary) {
    char *own = record_of(targets, locate(box, number, summary).group);
    Summary total{};
    summary_load(&total, own, RECORD_MEMBERS);
    operators.merge(total, summary);
    if (!Operators::is_wanted(COUNTS))
      total.counts.kept += summary.counts.kept;
    summary_store(&total, own, RECORD_MEMBERS);
    if (!Operators::is_wanted(BRACKET))
      return;
    const Bracket bracket = summary.bracket;
    const f64 rough = Sum::rough(bracket);
    if (is_finite(rough) &&
        !(bracket.below == bracket.above && is_finite(bracket.high + bracket.below)))
      return ask_for_redo(redo_list(targets, K), box, number);
    packed_add(packed_sum_of(own), window(), is_finite(rough) ? bracket.high : rough);
    packed_add(packed_sum_of(own), window(), is_finite(rough) ? bracket.below : 0);
  }
};

// Calls use(GroupResult<K>(), Index<K>()) for each value.
template <class Use> DEVICE void each_value(Use use) {
  each_index<VALUE_COUNT>([&](auto k) { use(GroupResult<decltype(k)::VALUE>(), k); });
}

#endif
