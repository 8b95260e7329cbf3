// The schedule for groups that are neighbours in memory. A thread keeps VECTOR columns down a strip
// of rows, with LOADS rows in flight. Neighbouring threads have neighbouring columns, and the lanes
// of a team take the rows in turn.
//   SEGMENTED  the rows have more than one axis
//   RAGGED     rows do not begin and end with vectors: the loads are of words, and are shifted
#ifndef GPUPRIM_KERNELS_SCHEDULE_COLUMNS_CUH
#define GPUPRIM_KERNELS_SCHEDULE_COLUMNS_CUH

#include "kernels/load/vector.cuh"
#include "kernels/schedule/boxes.cuh"

using ColumnLoad = Either<RAGGED, Unaligned, Aligned>;

template <class Operator, u32 N> struct Several {
  Operator first;
  Several<Operator, N - 1> rest;

  template <class Make> DEVICE explicit Several(Make make) : first(make()), rest(make) {}
  template <class Use> DEVICE void each(Use use, u32 i = 0) {
    use(i, first);
    rest.each(use, i + 1);
  }
};
template <class Operator> struct Several<Operator, 0> {
  template <class Make> DEVICE explicit Several(Make) {}
  template <class Use> DEVICE void each(Use, u32) {}
};

// Rows `row`, `row + lanes` and so on, before `end`. IS_FULL says that all LOADS of them are.
template <bool IS_FULL, class Loader, class Operators>
DEVICE void add_rows(const Box &box, const char *top, u32 row, u32 end, const Loader &loader,
                     Operators &columns) {
  const u32 lanes = box.share.lanes;
  const i64 stride = box.axes[0][REDUCED].step.offset * i64(sizeof(TYPE));
  const auto is_there = [&](u32 i) { return IS_FULL || row + i * lanes < end; };
  ColumnLoad loads[LOADS];
#pragma unroll
  for (u32 i = 0; i < LOADS; i++)
    if (is_there(i))
      loads[i] = ColumnLoad::load(
          box,
          top + (SEGMENTED ? box_step(&box, REDUCED, row + i * lanes, {}).offset * i64(sizeof(TYPE))
                           : row * stride + i * (lanes * stride)));
  columns.each([&](u32 column, auto &found) {
    TYPE elements[LOADS];
#pragma unroll
    for (u32 i = 0; i < LOADS; i++)
      elements[i] = element_of<TYPE>(loads[i].vector(), column);
    auto items = loader.decode(elements, row);
    items.step = lanes;
#pragma unroll
    for (u32 i = 0; i < LOADS; i++)
      items.selected[i] &= is_there(i);
    found.add(items);
  });
}

// All threads call start(piece), which gives an operator, and then finish(operator, piece), for
// each of their columns.
template <class Loader, class Start, class Finish>
DEVICE void take_task(const Box &box, u32 task, const Loader &loader, Start start, Finish finish) {
  const BoxShare &share = box.share;
  const u32 lane = divided(threadIdx.x, share.teams), team = threadIdx.x - lane * share.teams.value;
  const u32 width = box.axes[0][KEPT].length.value;
  // Neighbouring blocks have neighbouring strips.
  const u32 strips = (box.groups / width * share.loads.value - 1) / share.teams.value + 1;
  const u32 split = task / strips, vector = task % strips * share.teams.value + team;
  const u32 outer = divided(vector, share.loads),
            first = (vector - outer * share.loads.value) * VECTOR;
  const u32 number = outer * width + first;
  Piece piece = {number < box.groups && lane < share.lanes,
                 number,
                 split,
                 team,
                 lane,
                 share.lanes,
                 share.teams.value};

  Several<decltype(start(piece)), VECTOR> columns([&] { return start(piece); });
  const char *top =
      box.data + box_group(&box, piece.is_real ? number : 0).offset * i64(sizeof(TYPE));
  const u32 end = piece.is_real ? min(split * share.span + share.span, share.steps) : 0;
  u32 row = split * share.span + lane;
#pragma unroll 1
  for (; row + (LOADS - 1) * share.lanes < end; row += LOADS * share.lanes)
    add_rows<true>(box, top, row, end, loader, columns);
  if (row < end)
    add_rows<false>(box, top, row, end, loader, columns);
  columns.each([&](u32 column, auto &found) {
    piece.number = number + column;
    piece.is_real &= first + column < width;
    finish(found, piece);
  });
}

#endif
