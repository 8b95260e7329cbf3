// The schedule for short rows that are not made of whole vectors. A block copies a stretch of them
// to shared memory, with LOADS aligned vectors a thread, and a team reads its row from there. The
// threads of a warp have different rows, whose odd widths put them in different banks.
#ifndef GPUPRIM_KERNELS_SCHEDULE_STAGED_CUH
#define GPUPRIM_KERNELS_SCHEDULE_STAGED_CUH

#include "kernels/load/vector.cuh"
#include "kernels/schedule/boxes.cuh"

// The stage comes first in the block's dynamic shared memory.
constexpr u32 STAGE_BYTES = BLOCK_THREADS * LOADS * sizeof(uint4);

template <class Loader>
DEVICE void fill_stage(const Loader &loader, const Box &box, const char *begin, const char *end,
                       uint4 *stage) {
  uint4 loads[LOADS] = {};
  const char *own = begin + threadIdx.x * sizeof(uint4);
  const bool is_inside = begin >= box.begin && end + sizeof(uint4) <= box.end;
#pragma unroll
  for (u32 i = 0; i < LOADS; i++)
    if (const char *at = own + i * BLOCK_THREADS * sizeof(uint4); is_inside && at < end)
      loads[i] = load_aligned<false>(loader, box, at);
  __syncthreads();
#pragma unroll
  for (u32 i = 0; i < LOADS; i++)
    stage[i * BLOCK_THREADS + threadIdx.x] = loads[i];
#pragma unroll 1
  for (u32 i = threadIdx.x; !is_inside && begin + i * sizeof(uint4) < end; i += BLOCK_THREADS)
    stage[i] = load_aligned<true>(loader, box, begin + i * sizeof(uint4));
  __syncthreads();
}

template <u32 N, class Loader, class Operator>
DEVICE void add_staged(const Loader &loader, const TYPE *row, u32 &index, Operator &into) {
  TYPE elements[N];
#pragma unroll
  for (u32 i = 0; i < N; i++)
    elements[i] = row[index + i];
  into.add(loader.decode(elements, index));
  index += N;
}

// Narrow elements are read as words, and shifted into place.
template <class Loader, class Operator>
DEVICE void add_staged_vector(const Loader &loader, const uint4 *stage, u32 place, u32 &index,
                              Operator &into) {
  const u32 at = place + index * sizeof(TYPE),
            *words = reinterpret_cast<const u32 *>(stage) + at / 4;
  const auto word = [&](u32 i) { return __funnelshift_r(words[i], words[i + 1], 8 * at); };
  into.add(loader.decode(uint4{word(0), word(1), word(2), word(3)}, index));
  index += VECTOR;
}

// All threads call start(piece), which gives an operator, and then finish(operator, piece).
template <class Loader, class Start, class Finish>
DEVICE void take_task(const Box &box, u32 task, const Loader &loader, Start start, Finish finish) {
  extern __shared__ uint4 stage[];
  const BoxShare &share = box.share;
  const u32 lane = divided(threadIdx.x, share.teams), team = threadIdx.x - lane * share.teams.value;
  const u32 first = task * share.rounds * share.teams.value,
            end = min(first + share.rounds * share.teams.value, box.groups);
  const auto address_of = [&](u32 number) {
    return box.data + box_group(&box, number).offset * i64(sizeof(TYPE));
  };
  const char *begin = address_of(first);
  begin -= u64(begin) % sizeof(uint4);
  fill_stage(loader, box, begin, address_of(end - 1) + box.size * sizeof(TYPE), stage);

#pragma unroll 1
  for (u32 turn = first; turn < end; turn += share.teams.value) {
    const Piece piece = {turn + team < end && lane < share.lanes,
                         turn + team,
                         0,
                         team,
                         lane,
                         share.lanes,
                         share.teams.value};
    const u32 place = u32(address_of(piece.is_real ? piece.number : first) - begin);
    const auto *row = reinterpret_cast<const TYPE *>(reinterpret_cast<const char *>(stage) + place);
    const u32 stop = piece.is_real ? min(lane * share.span + share.span, box.size) : 0;
    u32 index = lane * share.span;
    auto found = start(piece);
    const Loader &own = loader_of(loader, box, piece);
#pragma unroll 1
    while (sizeof(TYPE) < 4 && index + VECTOR <= stop)
      add_staged_vector(own, stage, place, index, found);
#pragma unroll 1
    while (sizeof(TYPE) != 2 && index + 8 <= stop)
      add_staged<8>(own, row, index, found);
    if (index + 4 <= stop)
      add_staged<4>(own, row, index, found);
    if (index + 2 <= stop)
      add_staged<2>(own, row, index, found);
    if (index < stop)
      add_staged<1>(own, row, index, found);
    finish(found, piece);
  }
}

#endif
