// The schedule for groups whose elements are neighbours in memory: rows, tiles and whole tensors.
// The lanes of a team are neighbouring threads, and each has LOADS loads of VECTOR elements in
// flight.
//   TOGETHER   short rows take only a few loads, so a team has those of so many rows in flight
//   SEGMENTED  a group has several runs of elements, as a tile has rows
//   RAGGED     runs do not begin and end with vectors: the loads stay aligned, and overhang
#ifndef GPUPRIM_KERNELS_SCHEDULE_ROWS_CUH
#define GPUPRIM_KERNELS_SCHEDULE_ROWS_CUH

#include "kernels/load/vector.cuh"
#include "kernels/schedule/boxes.cuh"

struct RowLoad {
  Inputs::Vector vector;
  u32 index; // in the group, of the vector's first element
  u32 mask;  // a bit for each element that is the group's
};

constexpr u32 WHOLE_VECTOR = (1U << VECTOR) - 1;

template <class Loader>
DEVICE RowLoad load_step(const Loader &loader, const Box &box, const char *row, u32 step,
                         bool is_wanted) {
  const BoxAxis &run = box.axes[0][REDUCED];
  const u32 segment = SEGMENTED ? divided(step, box.share.loads) : 0;
  if (SEGMENTED && is_wanted) {
    const BoxAxis &next = box.axes[1][REDUCED];
    const u32 rest = divided(segment, next.length);
    const Place first = {(segment - rest * next.length.value) * next.step.offset, 0, 0};
    row += box_move(&box, REDUCED, 2, rest, first).offset * i64(sizeof(TYPE));
  }
  const u32 vector = step - segment * box.share.loads.value,
            overhang = RAGGED ? u32(u64(row)) % VECTOR_BYTES : 0;
  const i32 first = i32(vector * VECTOR - overhang / sizeof(TYPE));
  const char *at = row - overhang +
                   vector * (VECTOR == 1 ? run.step.offset * i64(sizeof(TYPE)) : i64(VECTOR_BYTES));
  RowLoad load = {{}, segment * run.length.value + first, is_wanted ? WHOLE_VECTOR : 0};
  if (RAGGED)
    load.mask &=
        ((1U << min(max(i32(run.length.value) - first, 0), VECTOR)) - 1) & ~0U << max(-first, 0);
  if (load.mask)
    load.vector = load_aligned<RAGGED>(loader, box, at);
  return load;
}

template <class Loader, class Operator>
DEVICE void add_loads(const Loader &loader, const RowLoad (&loads)[LOADS], Operator &into) {
#pragma unroll
  for (const RowLoad &load : loads) {
    if (!load.mask)
      continue;
    auto items = loader.template decode<VECTOR>(load.vector, load.index);
    if (RAGGED && (TOGETHER > 1 || load.mask != WHOLE_VECTOR)) {
      items.is_packed = false;
#pragma unroll
      for (u32 i = 0; i < VECTOR; i++)
        items.selected[i] &= load.mask >> i & 1;
      into.add(items);
    } else {
      into.add(items);
    }
  }
}

// A team's piece of a row, and the steps that this lane still has to take.
struct RowCursor {
  Piece piece;
  const char *row;
  u32 step, end;

  DEVICE void aim(const Box &box, u32 turn) {
    const BoxShare &share = box.share;
    const u32 team = threadIdx.x >> (31 - __clz(share.lanes)),
              lane = threadIdx.x & (share.lanes - 1);
    const u32 unit = turn * share.teams.value + team;
    const u32 number = TOGETHER > 1 ? unit : divided(unit, share.splits);
    const u32 split = TOGETHER > 1 ? 0 : unit - number * share.splits.value;
    piece = {
        number < box.groups && team < share.teams.value, number, split, team, lane, share.lanes, 1};
    row = box.data + box_group(&box, piece.is_real ? number : 0).offset * i64(sizeof(TYPE));
    step = split * share.span + lane;
    end = piece.is_real ? min(split * share.span + share.span, share.steps) : 0;
  }

  template <class Loader>
  DEVICE void load(const Loader &loader, const Box &box, RowLoad (&loads)[LOADS]) {
#pragma unroll
    for (u32 i = 0; i < LOADS; i++, step += piece.lanes)
      loads[i] = load_step(loader, box, row, step, step < end);
  }
};

// All threads call start(piece), which gives an operator, and then finish(operator, piece).
template <class Loader, class Start, class Finish>
DEVICE void take_task(const Box &box, u32 task, const Loader &loader, Start start, Finish finish) {
#pragma unroll 1
  for (u32 round = task * box.share.rounds, end = round + box.share.rounds; round < end; round++) {
    RowCursor cursors[TOGETHER];
    RowLoad loads[TOGETHER][LOADS];
#pragma unroll
    for (u32 i = 0; i < TOGETHER; i++) {
      cursors[i].aim(box, round * TOGETHER + i);
      if (TOGETHER > 1)
        cursors[i].load(loader, box, loads[i]);
    }
#pragma unroll
    for (u32 i = 0; i < TOGETHER; i++) {
      auto found = start(cursors[i].piece);
      const Loader &own = loader_of(loader, box, cursors[i].piece);
      if (TOGETHER > 1)
        add_loads(own, loads[i], found);
#pragma unroll 1
      while (TOGETHER == 1 && cursors[i].step < cursors[i].end) {
        cursors[i].load(loader, box, loads[i]);
        add_loads(own, loads[i], found);
      }
      finish(found, cursors[i].piece);
    }
  }
}

#endif
