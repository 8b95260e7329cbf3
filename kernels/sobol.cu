// Writes Sobol points. A thread keeps one dimension, and takes points a power of two apart: from
// one to the next, the Gray code changes in two bits, and three times in four these are known
// ahead.
#include "lib/sobol.cuh"

constexpr u32 GROUP = 4, EAGER_ROWS = 16;

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) sobol(Points points, TYPE *out) {
  const u32 log = points.log_stride, stride = 1U << log;
  // Groups start at multiples of their span, so the first may begin before the first point.
  const u32 lead = points.first % (GROUP * stride);
  const u64 base = points.first - lead, step = POINT_MAJOR ? u64(stride) * DIMENSIONS : stride;

#pragma unroll 1
  for (u32 column = blockIdx.x * BLOCK_THREADS + threadIdx.x; column < DIMENSIONS * stride;
       column += gridDim.x * BLOCK_THREADS) {
    const u32 dimension = POINT_MAJOR ? column % DIMENSIONS : column >> log;
    const u32 offset = POINT_MAJOR ? column / DIMENSIONS : column & (stride - 1);
    const auto row = [&](u32 i) {
      return __ldg(static_cast<const Word *>(points.table) + i * ROW_WORDS + dimension);
    };

    // The low rows are all loaded at once, rather than one after another as they turn out needed.
    const u64 code = (base + offset) ^ (base + offset) >> 1;
    Word word = row(BITS + ROW_SHIFT);
#pragma unroll
    for (u32 bit = 0; bit < EAGER_ROWS; bit++)
      word ^= row(bit) & -Word(u32(code) >> bit & 1);
#pragma unroll 1
    for (u64 rest = code >> EAGER_ROWS; rest; rest &= rest - 1)
      word ^= row(EAGER_ROWS + __ffsll(rest) - 1);
    const Word always = row(log - 1), odd = always ^ row(log), even = always ^ row(log + 1);
    const Word key = row(BITS + ROW_KEY), second_key = row(BITS + ROW_SECOND_KEY);

    i64 at = POINT_MAJOR ? (i64(offset) - lead) * DIMENSIONS + dimension
                         : i64(dimension) * points.count + offset - lead;
    u64 group = base >> log >> 2;
#pragma unroll 1
    for (u32 point = offset; point < lead + points.count; point += GROUP * stride) {
      const Word to_next = always ^ row(min(log + 1 + __ffsll(++group), BITS - 1U));
#pragma unroll
      for (u32 i = 0; i < GROUP; i++, at += step) {
        const TYPE value =
            value_of_word(SCRAMBLE == SCRAMBLE_OWEN ? owen_scrambled(word, key, second_key) : word);
        if (point + i * stride - lead < points.count)
          out[at] = value;
        word ^= i == 3 ? to_next : i == 1 ? even : odd;
      }
    }
  }
}
