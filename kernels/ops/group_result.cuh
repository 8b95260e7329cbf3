// What becomes of a group's summary: it is added to the group's record, or finished into the
// fields. PART_MEMBERS are those that threads find, and RECORD_MEMBERS those of a record.
#ifndef GPUPRIM_KERNELS_OPS_GROUP_RESULT_CUH
#define GPUPRIM_KERNELS_OPS_GROUP_RESULT_CUH

#include "kernels/common/box.h"
#include "kernels/common/reduce_fields.h"
#include "kernels/ops/statistics.cuh"

using GroupOperators = Statistics<PART_MEMBERS, true>;

DEVICE LimbWindow window() {
  return is_same<Value, f32> ? LimbWindow{F32_FIRST_LIMB, F32_LIMBS} : LimbWindow{0, EXACT_LIMBS};
}

// All but its numbers is known here, so finishing shrinks to the fields that are asked for.
DEVICE Reduction compiled_reduction(const Reduction &given) {
  return {RECORD_MEMBERS,          FIELDS,   LONG_FIELDS, KIND<Value>,
          KIND<UserCombine::Type>, window(), given.ddof,  given.identity};
}

DEVICE char *record_of(const Targets &targets, i64 group) {
  const u32 packed = RECORD_MEMBERS >> PACKED_SUM & 1 ? packed_bytes(window()) : 0;
  return targets.records + group * (member_offset(RECORD_MEMBERS, PACKED_SUM) + packed);
}

DEVICE u32 *packed_sum_of(char *record) {
  return reinterpret_cast<u32 *>(record + member_offset(RECORD_MEMBERS, PACKED_SUM));
}

DEVICE char *partial_of(const Targets &targets, const Box &box, u32 number, u32 split) {
  return targets.partials + (box.first_partial + u64(split) * box.groups + number) *
                                member_offset(PART_MEMBERS, EXACT_SUM);
}

// From indices in the group to positions.
DEVICE Place locate_group(const Box &box, u32 number, Summary &summary) {
  const Place first = box_group(&box, number);
  const auto locate = [&](Extreme &extreme) {
    if (extreme.place)
      extreme.place = box_step(&box, REDUCED, u32(extreme.place) - 1, first).position + 1;
  };
  if (GroupOperators::is_wanted(LEAST))
    locate(summary.least);
  if (GroupOperators::is_wanted(GREATEST))
    locate(summary.greatest);
  if (!GroupOperators::is_wanted(COUNTS))
    summary.counts.kept = box.size;
  return first;
}

DEVICE void ask_for_redo(const Targets &targets, const Box &box, u32 number) {
  number += box.firsts[GROUPS];
  if (box.size <= MOST_IN_SMALL_GROUP) {
    targets.redone[atomicAdd(&targets.redo_counts->small, 1U)] = number;
    return;
  }
  const u32 turn = atomicAdd(&targets.redo_counts->large, 1U);
  *(targets.redone_end - 1 - turn) = number;
#pragma unroll 1
  for (u32 word = 0; turn < MOST_SHARED_SUMS && word < sizeof(SharedSum) / 8; word++)
    reinterpret_cast<u64 *>(targets.shared_sums + turn)[word] = 0;
}

DEVICE void finish_group(const Targets &targets, const Reduction &reduction, const Box &box,
                         u32 number, Summary summary) {
  const i64 group = locate_group(box, number, summary).group;
  const Finishing to = {&targets.outputs, compiled_reduction(reduction), u64(group),
                        summary.counts.kept};
  finish_summary(&to, &summary);
  if (!GroupOperators::is_wanted(BRACKET))
    return;
  const Bracket bracket = summary.bracket;
  const f64 rough = BracketedSum::rough(bracket), least = bracket.high + bracket.below;
  const f64 sum = is_finite(rough) ? least : rough;
  finish_real_sum(&to, sum, sum / f64(to.count));
  if (is_finite(rough) && !(least == bracket.high + bracket.above && is_finite(least)))
    ask_for_redo(targets, box, number);
}

// A record is merged with others later, so it needs the sum itself, and not only its rounding.
DEVICE void record_group(const Targets &targets, GroupOperators &operators, const Box &box,
                         u32 number, Summary summary) {
  char *record = record_of(targets, locate_group(box, number, summary).group);
  Summary total{};
  summary_load(&total, record, RECORD_MEMBERS);
  operators.merge(total, summary);
  if (!GroupOperators::is_wanted(COUNTS))
    total.counts.kept += summary.counts.kept;
  summary_store(&total, record, RECORD_MEMBERS);
  if (!GroupOperators::is_wanted(BRACKET))
    return;
  const Bracket bracket = summary.bracket;
  const f64 rough = BracketedSum::rough(bracket);
  if (is_finite(rough) &&
      !(bracket.below == bracket.above && is_finite(bracket.high + bracket.below)))
    return ask_for_redo(targets, box, number);
  packed_add(packed_sum_of(record), window(), is_finite(rough) ? bracket.high : rough);
  packed_add(packed_sum_of(record), window(), is_finite(rough) ? bracket.below : 0);
}

#endif
