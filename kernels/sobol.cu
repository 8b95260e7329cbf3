// Writes Sobol points. A column is one dimension of points a power of two apart: from one to the
// next, the Gray code changes in two bits, and three times in four these are known ahead. A thread
// has the columns of one 16-byte store.
#include "kernels/load/sobol.cuh"

constexpr u32 WIDTH = 16 / sizeof(TYPE), GROUP = 4, EAGER_ROWS = 16;
// Otherwise a thread's columns may belong to different points.
constexpr bool ONE_POINT = POINT_MAJOR && DIMENSIONS % WIDTH == 0;
using Words = Pack<Word, WIDTH>;

struct Columns {
  const Word *table;
  u32 dimensions[WIDTH], offsets[WIDTH];

  DEVICE Columns(const Points &points, u32 first) : table(static_cast<const Word *>(points.table)) {
#pragma unroll
    for (u32 k = 0; k < WIDTH; k++) {
      dimensions[k] = POINT_MAJOR ? (first + k) % DIMENSIONS : first >> points.log_stride;
      offsets[k] = POINT_MAJOR ? (first + (ONE_POINT ? 0 : k)) / DIMENSIONS
                               : first % (1U << points.log_stride) + k;
    }
  }

  DEVICE Words row(u32 i) const {
    if (ONE_POINT)
      return *reinterpret_cast<const Words *>(table + i * ROW_WORDS + dimensions[0]);
    Words words;
#pragma unroll
    for (u32 k = 0; k < WIDTH; k++)
      words.at[k] = __ldg(table + i * ROW_WORDS + dimensions[k]);
    return words;
  }

  // The low rows are all loaded at once, rather than one after another as they turn out needed.
  DEVICE Words words_after(u64 base) const {
    const auto code = [&](u32 k) { return (base + offsets[k]) ^ (base + offsets[k]) >> 1; };
    Words words = row(BITS + ROW_SHIFT), directions[EAGER_ROWS];
#pragma unroll
    for (u32 bit = 0; bit < EAGER_ROWS; bit++)
      directions[bit] = row(bit);
#pragma unroll
    for (u32 bit = 0; bit < EAGER_ROWS; bit++)
#pragma unroll
      for (u32 k = 0; k < WIDTH; k++)
        if (u32(code(k)) >> bit & 1)
          words.at[k] ^= directions[bit].at[k];
#pragma unroll
    for (u32 k = 0; k < WIDTH; k++)
#pragma unroll 1
      for (u64 rest = code(k) >> EAGER_ROWS; rest; rest &= rest - 1)
        words.at[k] ^= table[(EAGER_ROWS + __ffsll(rest) - 1) * ROW_WORDS + dimensions[k]];
    return words;
  }
};

// The 1 leaves the compiler the registers to load all the low rows together.
extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, 1) sobol(Points points, char *out) {
  const u32 log = points.log_stride, stride = 1U << log;
  // Groups start at multiples of their span, so the first may begin before the first point.
  const u32 lead = points.first & (GROUP * stride - 1);
  const u64 base = points.first - lead,
            step = sizeof(TYPE) * (POINT_MAJOR ? DIMENSIONS * stride : stride);

#pragma unroll 1
  for (u32 column = (blockIdx.x * BLOCK_THREADS + threadIdx.x) * WIDTH;
       column < DIMENSIONS * stride; column += gridDim.x * BLOCK_THREADS * WIDTH) {
    const Columns columns(points, column);
    Words words = columns.words_after(base);
    const Words always = columns.row(log - 1), odd = always ^ columns.row(log),
                even = always ^ columns.row(log + 1);
    const Words keys = columns.row(BITS + ROW_KEY),
                second_keys = columns.row(BITS + ROW_SECOND_KEY);

    // In bytes. It starts before the array if there is a lead.
    i64 at = sizeof(TYPE) *
             (POINT_MAJOR ? column - u64(lead) * DIMENSIONS
                          : u64(columns.dimensions[0]) * points.count + columns.offsets[0] - lead);
    const bool aligned = (u64(out) + at) % 16 == 0;
    Word group = Word(base >> log >> 2);
#pragma unroll 1
    for (u32 done = 0; done + columns.offsets[0] < lead + points.count; done += GROUP * stride) {
      const Words last = columns.row(min(log + 1 + first_bit(++group), BITS - 1U));
#pragma unroll
      for (u32 i = 0; i < GROUP; i++, at += step) {
        const Pack<TYPE, WIDTH> values = values_of(words, keys, second_keys);
        words = i == 3 ? words ^ always ^ last : words ^ (i == 1 ? even : odd);
        const auto is_wanted = [&](u32 k) {
          return done + i * stride + columns.offsets[k] - lead < points.count;
        };
        if (aligned && is_wanted(0) && is_wanted(WIDTH - 1)) {
          *reinterpret_cast<Pack<TYPE, WIDTH> *>(out + at) = values;
          continue;
        }
#pragma unroll
        for (u32 k = 0; k < WIDTH; k++)
          if (is_wanted(k))
            *reinterpret_cast<TYPE *>(out + (at + i64(k * sizeof(TYPE)))) = values.at[k];
      }
    }
  }
}
