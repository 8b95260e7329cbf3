// Sums the integrands of F over Sobol points, which stay in the thread that makes them. A sum is
// exact, so it does not depend on how the points are shared out.
#include "kernels/common/batch.h"
#include "kernels/lib/tuple.cuh"
#include "kernels/load/operators.cuh"
#include "kernels/load/sobol.cuh"
#include "kernels/ops/exact_sum.cuh"

// Unrolled loops keep a point in registers, while it is small enough. In the scratch, they keep
// several loads in flight.
constexpr u32 UNROLLED = DIMENSIONS <= 64 ? DIMENSIONS : POINT_IN_SCRATCH ? 8 : 1;
#define EACH_DIMENSION _Pragma("unroll UNROLLED")

#if POINT_IN_SCRATCH
// For an expression the points of a block interleave, so that a warp reads whole lines. A function
// of the user's takes a plain array.
struct Point {
#ifdef F
  static constexpr u32 STRIDE = BLOCK_THREADS, APART = 1;
#else
  static constexpr u32 STRIDE = 1, APART = DIMENSIONS;
#endif
  Real *first;

  DEVICE explicit Point(void *scratch)
      : first(static_cast<Real *>(scratch) + blockIdx.x * BLOCK_THREADS * DIMENSIONS +
              threadIdx.x * APART) {}
  DEVICE Real &operator[](u32 i) const { return first[i * STRIDE]; }
};
#else
using Point = Real[DIMENSIONS];
#endif

#ifdef F
template <class T> DEVICE T precise(T value) { return value; }
DEVICE auto integrands(const Point &x, [[maybe_unused]] const Numbers &numbers) { F; }
#else
DEVICE Real integrands(const Point &x, const Numbers &) { return f(&x[0], DIMENSIONS); }
#endif

using Quad = Pack<Word, 4>;
constexpr u32 QUADS = ROW_WORDS / 4;

// A thread's words.
#if WORDS_IN_SHARED
struct Words {
  Quad *own;

  DEVICE explicit Words(u32 *shared)
      : own(reinterpret_cast<Quad *>(shared + DIGIT_BYTES_PER_BLOCK / 4) + threadIdx.x) {
#pragma unroll
    for (u32 i = 0; i < QUADS; i++)
      (*this)[i] = {};
  }
  DEVICE Quad &operator[](u32 i) const { return own[i * BLOCK_THREADS]; }
};
#else
struct Words {
  Quad own[QUADS] = {};

  DEVICE explicit Words(u32 *) {}
  DEVICE Quad &operator[](u32 i) { return own[i]; }
};
#endif

// Gives the words of one point after another.
#if POINT_IN_SCRATCH
// Working them out afresh takes less time than keeping them in memory would.
struct Walker {
  const Quad *table;
  u32 code;

  DEVICE Walker(const Quad *of_replicate, u32 point, u32 *)
      : table(of_replicate), code(point ^ point >> 1) {}
  DEVICE void flip(u32 row) { code ^= 1U << row; }

  DEVICE Quad quad(u32 i) const {
    Quad words = table[(BITS + ROW_SHIFT) * QUADS + i];
#pragma unroll
    for (u32 first = 0; first < BITS; first += 8) {
      if (!(code >> first))
        break;
#pragma unroll
      for (u32 row = first; row < first + 8; row++) {
        const Quad direction = table[row * QUADS + i];
        words = code >> row & 1 ? words ^ direction : words;
      }
    }
    return words;
  }
};
#else
struct Walker {
  const Quad *table;
  Words words;

  DEVICE void flip(u32 row) {
    EACH_DIMENSION
    for (u32 i = 0; i < QUADS; i++)
      words[i] = words[i] ^ table[row * QUADS + i];
  }

  DEVICE Walker(const Quad *of_replicate, u32 point, u32 *shared)
      : table(of_replicate), words(shared) {
    flip(BITS + ROW_SHIFT);
#pragma unroll 1
    for (u32 code = point ^ point >> 1; code; code &= code - 1)
      flip(first_bit(code) - 1);
  }

  DEVICE Quad quad(u32 i) { return words[i]; }
};
#endif

template <u32 STRIDE> DEVICE void bridge_from(Point &x) {
  EACH_DIMENSION
  for (u32 time = STRIDE; time < DIMENSIONS; time += 2 * STRIDE)
    bridge([&](u32 at) -> Real & { return x[at - 1]; }, time, STRIDE);
  if constexpr (STRIDE > 1)
    bridge_from<STRIDE / 2>(x);
}

DEVICE Real in_box(Real unit, const Pack<Real, 2> side) { return side.at[0] + side.at[1] * unit; }

DEVICE auto evaluate(Walker &walker, const Pack<Real, 2> *box, [[maybe_unused]] const Batch &batch,
                     const Numbers &numbers) {
#if POINT_IN_SCRATCH
  Point x(batch.scratch);
#pragma unroll 2
#else
  Point x;
  EACH_DIMENSION
#endif
  for (u32 i = 0; i < QUADS; i++) {
    const Pack<Real, 4> values =
        values_of(walker.quad(i), walker.table[(BITS + ROW_KEY) * QUADS + i],
                  walker.table[(BITS + ROW_SECOND_KEY) * QUADS + i]);
#pragma unroll
    for (u32 k = 0; k < 4; k++)
      if (4 * i + k < DIMENSIONS)
        x[4 * i + k] = HAS_BOX ? in_box(values.at[k], box[4 * i + k]) : values.at[k];
  }
  if (DISTRIBUTION == BROWNIAN_POINTS)
    bridge_from<top_stride()>(x);
  return integrands(x, numbers);
}

// A thread takes an aligned run of points, so all threads step by the same row.
extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, ENOUGH_BLOCKS)
    integrate(Batch batch, Points points, u32 replicates, Numbers numbers) {
  extern __shared__ u32 shared[];
  const auto *tables = static_cast<const Quad *>(points.table);
  const auto *box =
      reinterpret_cast<const Pack<Real, 2> *>(tables + u64(replicates) * (TABLE_WORDS / 4));
  const u32 run = 1U << points.log_stride, lead = points.first % run;
  const u32 runs = (lead + points.count + run - 1) / run;
  const u32 sharers =
      min(max(gridDim.x / replicates, 1U), (runs + BLOCK_THREADS - 1) / BLOCK_THREADS);

#pragma unroll 1
  for (u32 task = blockIdx.x; task < sharers * replicates; task += gridDim.x) {
    const u32 replicate = task / sharers;
    SplitAdder<INTEGRANDS> adder(shared);
    const auto sum_of = [&](u32 k) {
      return &static_cast<Replicate *>(batch.state)[k * replicates + replicate].sum;
    };
#pragma unroll 1
    for (u32 i = task % sharers * BLOCK_THREADS + threadIdx.x; i < runs;
         i += sharers * BLOCK_THREADS) {
      Walker walker(tables + u64(replicate) * (TABLE_WORDS / 4), u32(points.first) - lead + i * run,
                    shared);
#pragma unroll 1
      for (u32 step = 1; step <= run; step++) {
        const auto found = evaluate(walker, box, batch, numbers);
        const bool is_wanted = i * run + step - 1 - lead < points.count;
        f64 values[INTEGRANDS];
        each_index<INTEGRANDS>(
            [&](auto k) { values[k.VALUE] = is_wanted ? get<k.VALUE>(found) : 0; });
        adder.add(values, sum_of);
        walker.flip(first_bit(step) - 1);
      }
    }
    adder.drain(sum_of);
  }
}
