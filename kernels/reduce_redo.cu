// Adds up again, as long integers, the groups whose sums a Bracket could not settle. That is rare:
// the values must span more than 100 bits, and cancel or go into a record; or they overflow. All
// their values are finite.
#include "kernels/ops/exact_sum.cuh"
#include "kernels/ops/group_result.cuh"
#include "kernels/schedule/boxes.cuh"

struct Redone {
  const Box &box;
  Place first;

  static DEVICE Redone of(const Boxes &boxes, u32 number) {
    const Box &box = box_with(boxes, GROUPS, number);
    return {box, box_group(&box, number - box.firsts[GROUPS])};
  }

  // Calls add(value) for every so many elements, and gives how many of those are kept.
  template <class Add> DEVICE u32 walk(const Loader &loader, u32 begin, u32 step, Add add) const {
    u32 kept = 0;
#pragma unroll 4
    for (u32 i = begin; i < box.size; i += step) {
      const TYPE element[] = {
          reinterpret_cast<const TYPE *>(box.data)[box_step(&box, REDUCED, i, first).offset]};
      const Samples<1> sample(loader.decode(element, i));
      add(f64(sample.kept_or(0, 0)));
      kept += sample.kept[0];
    }
    return kept;
  }

  DEVICE void deliver(const Targets &targets, const Reduction &reduction, ExactSum &sum,
                      u32 kept) const {
    if (targets.records)
      return packed_add_sum(packed_sum_of(record_of(targets, first.group)), window(), &sum);
    exact_normalise(&sum);
    const Finishing to = {&targets.outputs, compiled_reduction(reduction), u64(first.group), kept};
    finish_exact_sum(&to, &sum, exact_used_digits(&sum, 0, EXACT_LIMBS));
  }
};

DEVICE void redo_small(const Redone &group, const Loader &loader, const Targets &targets,
                       const Reduction &reduction) {
  ExactSum sum{};
  const u32 kept = group.walk(loader, 0, 1, [&](f64 value) {
    const LimbPair pair = limb_pair(value);
    sum.limbs[pair.limb] += pair.low;
    sum.limbs[pair.limb + 1] += pair.high;
  });
  group.deliver(targets, reduction, sum, kept);
}

// The block takes one of so many shares of a group. If there are several, they meet in `meeting`.
DEVICE void redo_large(const Redone &group, u32 share, u32 shares, SharedSum *meeting,
                       const Loader &loader, const Targets &targets, const Reduction &reduction) {
  extern __shared__ u64 digits[];
  __shared__ ExactSum own;
  __syncthreads();
  for (u32 word = threadIdx.x; word < sizeof own / 8; word += BLOCK_THREADS)
    reinterpret_cast<u64 *>(&own)[word] = 0;
  DigitAdder adder(digits);
  const u32 kept =
      block_reduce(group.walk(loader, share * BLOCK_THREADS + threadIdx.x, shares * BLOCK_THREADS,
                              [&](f64 value) { adder.add(value); }),
                   Plus());
  adder.drain(&own);
  if (shares > 1) {
    for (u32 limb = threadIdx.x; limb < EXACT_LIMBS; limb += BLOCK_THREADS)
      add_to_limb(&meeting->sum, limb, own.limbs[limb]);
    if (threadIdx.x == 0)
      atomicAdd(&meeting->kept, kept);
    __syncthreads();
  }
  if (threadIdx.x == 0 &&
      (shares == 1 || increment_ordered(&meeting->arrivals, shares - 1) == shares - 1))
    group.deliver(targets, reduction, shares == 1 ? own : meeting->sum,
                  shares == 1 ? kept : meeting->kept);
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    reduce_redo(const __grid_constant__ Boxes boxes, const __grid_constant__ Targets targets,
                Reduction reduction, Numbers numbers) {
  const u32 small = targets.redo_counts->small, large = targets.redo_counts->large;
  if (!small && !large)
    return;
  const Loader loader(nullptr, numbers);
#pragma unroll 1
  for (u32 i = threadIdx.x * gridDim.x + blockIdx.x; i < small; i += gridDim.x * BLOCK_THREADS)
    redo_small(Redone::of(boxes, targets.redone[i]), loader, targets, reduction);

  const u32 shares = large && large <= MOST_SHARED_SUMS ? max(gridDim.x / large, 1U) : 1;
#pragma unroll 1
  for (u32 task = blockIdx.x; task < large * shares; task += gridDim.x)
    redo_large(Redone::of(boxes, *(targets.redone_end - 1 - task % large)), task / large, shares,
               targets.shared_sums + task % large % MOST_SHARED_SUMS, loader, targets, reduction);

  // Every block has read the counts by the time that the last one gets here.
  __syncthreads();
  if (threadIdx.x == 0 &&
      atomicInc(&targets.redo_counts->blocks_done, gridDim.x - 1) == gridDim.x - 1)
    targets.redo_counts->small = targets.redo_counts->large = 0;
}
