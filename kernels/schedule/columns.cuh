// The schedule for groups that are neighbours in memory. A thread keeps VECTOR columns down a strip
// of rows, with LOADS rows in flight. Neighbouring threads have neighbouring columns, and the lanes
// of a team take the rows in turn.
//   SEGMENTED  the rows have more than one axis
//   RAGGED     rows do not begin and end with vectors: the loads are of words, and are shifted
//   FOLDED     rows of an odd width follow one another: a few make one long row of whole
//              vectors, and each of those few is a piece of its own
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

// A thread's columns. `first` counts from the start of a row, or of the rows that are folded.
struct Strip {
  const char *top;
  u32 first, fold;

  // Which of the folded rows holds this column.
  DEVICE u32 phase(const Box &box, u32 column) const {
    return FOLDED ? divided(first + column, box.axes[0][KEPT].length) : 0;
  }
};

// Steps `step`, `step + lanes` and so on, before `end`. IS_FULL says that all LOADS of them are
// whole.
template <bool IS_FULL, class Loader, class PieceOf, class Operators>
DEVICE void add_rows(const Box &box, const Strip &strip, u32 step, u32 end, const Loader &loader,
                     PieceOf piece_of, Operators &columns) {
  const u32 lanes = box.share.lanes;
  const i64 stride = box.axes[0][REDUCED].step.offset * strip.fold * i64(sizeof(TYPE));
  const auto is_there = [&](u32 i) { return IS_FULL || step + i * lanes < end; };
  ColumnLoad loads[LOADS];
#pragma unroll
  for (u32 i = 0; i < LOADS; i++) {
    const char *at =
        strip.top + (SEGMENTED
                         ? box_step(&box, REDUCED, is_there(i) ? step + i * lanes : 0, {}).offset *
                               i64(sizeof(TYPE))
                         : step * stride + i * (lanes * stride));
    if (is_there(i))
      loads[i] = ColumnLoad::template load<(FOLDED && !IS_FULL)>(loader, box, at);
  }
  columns.each([&](u32 column, auto &found) {
    typename Loader::Element elements[LOADS];
#pragma unroll
    for (u32 i = 0; i < LOADS; i++)
      elements[i] = loader.element_in(loads[i].vector(), column);
    auto items = loader_of(loader, box, piece_of(column))
                     .decode(elements, step * strip.fold + strip.phase(box, column));
    items.step = lanes * strip.fold;
#pragma unroll
    for (u32 i = 0; i < LOADS; i++)
      items.selected[i] &=
          is_there(i) && (IS_FULL || !FOLDED || items.index + i * items.step < box.size);
    found.add(items);
  });
}

// All threads call start(piece), which gives an operator, and then finish(operator, piece), for
// each of their columns.
template <class Loader, class Start, class Finish>
DEVICE void take_task(const Box &box, u32 task, const Loader &loader, Start start, Finish finish) {
  const BoxShare &share = box.share;
  const u32 lane = divided(threadIdx.x, share.teams), team = threadIdx.x - lane * share.teams.value;
  const u32 width = box.axes[0][KEPT].length.value, fold = FOLDED ? share.fold : 1;
  const u32 vectors = divided(box.groups, box.axes[0][KEPT].length) * share.loads.value;
  // Neighbouring blocks have neighbouring strips.
  const u32 strips = divided(vectors - 1, share.teams) + 1;
  const u32 split = task / strips, vector = task % strips * share.teams.value + team;
  const u32 outer = divided(vector, share.loads),
            first = (vector - outer * share.loads.value) * VECTOR;
  const bool has_work = vector < vectors && lane < share.lanes;
  const i64 offset =
      box_group(&box, has_work ? outer * width : 0).offset + first * box.axes[0][KEPT].step.offset;
  const Strip strip = {box.data + offset * i64(sizeof(TYPE)), first, fold};
  const auto piece_of = [&](u32 column) {
    const u32 phase = strip.phase(box, column), index = first + column - phase * width;
    return Piece{has_work && index < width,
                 outer * width + index,
                 split * fold + phase,
                 team,
                 lane,
                 share.lanes,
                 share.teams.value};
  };

  Several<decltype(start(piece_of(0))), VECTOR> columns([&] { return start(piece_of(0)); });
  const u32 end = has_work ? min(split * share.span + share.span, share.steps) : 0;
  const u32 whole_end = FOLDED ? min(end, box.size / fold) : end;
  u32 step = split * share.span + lane;
#pragma unroll 1
  for (; step + (LOADS - 1) * share.lanes < whole_end; step += LOADS * share.lanes)
    add_rows<true>(box, strip, step, end, loader, piece_of, columns);
  if (step < end)
    add_rows<false>(box, strip, step, end, loader, piece_of, columns);
  columns.each([&](u32 column, auto &found) { finish(found, piece_of(column)); });
}

#endif
