// Adds up again, as long integers, the groups whose sums a Bracket could not settle. That is rare:
// the values must span more than 100 bits, and cancel or go into a record; or they overflow.
#include "kernels/ops/exact_sum.cuh"
#include "kernels/ops/group_result.cuh"
#include "kernels/schedule/boxes.cuh"

constexpr u32 MOST_FOR_A_THREAD = 1024; // elements; a larger group takes a block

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

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    reduce_redo(const __grid_constant__ Boxes boxes, const __grid_constant__ Targets targets,
                Reduction reduction, Numbers numbers) {
  extern __shared__ u64 shared[];
  __shared__ ExactSum common;
  const u32 count = *targets.redo_count;
  if (!count)
    return;
  const Loader loader(nullptr, numbers);

#pragma unroll 1
  for (u32 next = blockIdx.x; next < count; next += gridDim.x * BLOCK_THREADS) {
    // Each thread looks at one group, and takes it if it is small.
    const u64 i = next + u64(threadIdx.x) * gridDim.x;
    const Redone group = Redone::of(boxes, i < count ? targets.redone[i] : 0);
    const bool is_large = i < count && group.box.size > MOST_FOR_A_THREAD;
    if (i < count && !is_large) {
      ExactSum sum{};
      const u32 kept = group.walk(loader, 0, 1, [&](f64 value) {
        const LimbPair pair = limb_pair(value);
        sum.limbs[pair.limb] += pair.low;
        sum.limbs[pair.limb + 1] += pair.high;
      });
      group.deliver(targets, reduction, sum, kept);
    }
    if (!__syncthreads_or(is_large))
      continue;
#pragma unroll 1
    for (u64 each = next, turn = 0; each < count && turn < BLOCK_THREADS;
         each += gridDim.x, turn++) {
      const Redone large = Redone::of(boxes, targets.redone[each]);
      if (large.box.size <= MOST_FOR_A_THREAD)
        continue;
      __syncthreads();
      for (u32 word = threadIdx.x; word < sizeof common / 8; word += BLOCK_THREADS)
        reinterpret_cast<u64 *>(&common)[word] = 0;
      DigitAdder adder(shared);
      u32 kept =
          large.walk(loader, threadIdx.x, BLOCK_THREADS, [&](f64 value) { adder.add(value); });
      kept = block_reduce(kept, Plus());
      adder.drain(&common);
      if (threadIdx.x == 0)
        large.deliver(targets, reduction, common, kept);
    }
  }
  // Every block has read the count by the time that the last one gets here.
  __syncthreads();
  if (threadIdx.x == 0 && atomicInc(targets.redo_count + 1, gridDim.x - 1) == gridDim.x - 1)
    *targets.redo_count = 0;
}
