// Adds up again, as long integers, the groups whose sums a Bracket could not settle. That is rare:
// the values must span more than 100 bits, and cancel or go into a record; or they overflow. All
// their values are finite.
#include "kernels/ops/exact_sum.cuh"
#include "kernels/ops/group_result.cuh"
#include "kernels/schedule/boxes.cuh"

// Calls use(GroupResult<K>(), Index<K>()) for that value, which has an exact sum. All values share
// the rest of the code, which takes long to compile.
template <class Use> DEVICE void with_value(u32 value, Use use) {
  each_value([&](auto result, auto k) {
    if constexpr (decltype(result)::Operators::is_wanted(BRACKET))
      if (VALUE_COUNT == 1 || value == k.VALUE)
        use(result, k);
  });
}

struct Redone {
  const Box &box;
  Place first;
  u32 value;

  static DEVICE Redone of(const Boxes &boxes, u32 number, u32 value) {
    const Box &box = box_with(boxes, GROUPS, number);
    return {box, box_group(&box, number - box.firsts[GROUPS]), value};
  }

  // Calls add(value) for every so many elements, and gives how many of those are kept.
  template <class Add> DEVICE u32 walk(const Loader &of_any, u32 begin, u32 step, Add add) const {
    const Loader &loader = of_any.in_group(box_group_in_all(&box, first));
    u32 kept = 0;
#pragma unroll 4
    for (u32 i = begin; i < box.size; i += step) {
      const Loader::Element element[] = {loader.element_at(
          box.data + box_step(&box, REDUCED, i, first).offset * i64(sizeof(TYPE)))};
      const auto items = loader.decode(element, i);
      f64 own = 0;
      with_value(value, [&](auto result, auto k) {
        const Samples<typename decltype(result)::Value, 1> sample(
            items_at<decltype(k)::VALUE>(items));
        own = f64(sample.terms[0]);
        kept += sample.kept[0];
      });
      add(own);
    }
    return kept;
  }

  DEVICE void deliver(const Targets &targets, const Reduction &reduction, ExactSum &sum,
                      u32 kept) const {
    Finishing to = {&targets.outputs, {}, u64(first.group), kept};
    u32 *packed = nullptr;
    with_value(value, [&](auto result, auto) {
      to.reduction = result.compiled(reduction);
      packed =
          targets.records ? result.packed_sum_of(result.record_of(targets, first.group)) : nullptr;
    });
    if (packed)
      return packed_add_sum(packed, to.reduction.window, &sum);
    exact_normalise(&sum);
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

DEVICE void redo(const Boxes &boxes, const Targets &targets, const Reduction &reduction,
                 const Loader &loader, u32 value) {
  const RedoList list = redo_list(targets, value);
  const u32 small = list.counts->small, large = list.counts->large;
  if (!small && !large)
    return;
#pragma unroll 1
  for (u32 i = threadIdx.x * gridDim.x + blockIdx.x; i < small; i += gridDim.x * BLOCK_THREADS)
    redo_small(Redone::of(boxes, list.groups[i], value), loader, targets, reduction);
  const u32 shares = large && large <= MOST_SHARED_SUMS ? max(gridDim.x / large, 1U) : 1;
#pragma unroll 1
  for (u32 task = blockIdx.x; task < large * shares; task += gridDim.x)
    redo_large(Redone::of(boxes, *(list.end - 1 - task % large), value), task / large, shares,
               list.shared_sums + task % large % MOST_SHARED_SUMS, loader, targets, reduction);
  // Every block has read the counts by the time that the last one gets here.
  __syncthreads();
  if (threadIdx.x == 0 && atomicInc(&list.counts->blocks_done, gridDim.x - 1) == gridDim.x - 1)
    list.counts->small = list.counts->large = 0;
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, 2)
    reduce_redo(const __grid_constant__ Boxes boxes, const __grid_constant__ Targets targets,
                Reduction reduction, Numbers numbers) {
  const Loader loader(nullptr, numbers);
#pragma unroll 1
  for (u32 value = 0; value < VALUE_COUNT; value++)
    redo(boxes, targets, reduction, loader, value);
}
