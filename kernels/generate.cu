// Makes generated input in place. host/io/generator.c gives the same values on the CPU.
#include "kernels/common/generate.h"
#include "kernels/lib/ptx.cuh"
#include "kernels/lib/types.cuh"

// SplitMix64: any position can be computed without those before it.
DEVICE u64 random_word(u64 key, u64 position) {
  u64 z = key + (position + 1) * 0x9e3779b97f4a7c15ULL;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ULL;
  z = (z ^ z >> 27) * 0x94d049bb133111ebULL;
  return z ^ z >> 31;
}

// For a finite value that the type can hold. The leading 1, and any carry from rounding, add to the
// exponent field.
template <i32 EXPONENT_BITS> DEVICE u32 f8_from(f32 value) {
  constexpr i32 FRACTION_BITS = 7 - EXPONENT_BITS, BIAS = (1 << EXPONENT_BITS) / 2 - 1;
  const i32 exponent = max(i32(bit_cast<u32>(value) >> 23 & 255) - 127, 1 - BIAS);
  const f32 units = fabs(value) * bit_cast<f32>((127 + FRACTION_BITS - exponent) << 23);
  return bit_cast<u32>(value) >> 31 << 7 |
         (((exponent + BIAS - 1) << FRACTION_BITS) + u32(rint(units)));
}

template <class T> DEVICE u64 rounded_bits(f64 value) {
  const u32 single = bit_cast<u32>(f32(value));
  if constexpr (is_same<T, f16>)
    return half_from(f32(value));
  else if constexpr (is_f8<T>)
    return f8_from < is_same<T, f8e4m3> ? 4 : 5 > (f32(value));
  else if constexpr (is_same<T, bf16>)
    return (single + 0x7fff + (single >> 16 & 1)) >> 16;
  else
    return is_same<T, f32> ? single : bit_cast<u64>(value);
}

DEVICE u64 element_bits(const Generator &generator, u64 position) {
  if (generator.mode == GENERATE_CONSTANT)
    return generator.base;
  const bool random = generator.mode == GENERATE_RANDOM;
  u64 step = random ? random_word(generator.key, position) : position;
  if (generator.span && !(random && is_real<TYPE>))
    step = random ? __umul64hi(step, generator.span) : step % generator.span;
  if (!is_real<TYPE>)
    return generator.base + step;
  const f64 share = f64(step >> 11) * 0x1p-53;
  const f64 value =
      random ? generator.low * (1 - share) + generator.high * share : generator.low + f64(step);
  return rounded_bits<TYPE>(value < generator.least      ? generator.least
                            : value > generator.greatest ? generator.greatest
                                                         : value);
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    generate(Generator generator, Bits<TYPE> *elements, u64 first, u64 count) {
  const u64 threads = u64(gridDim.x) * BLOCK_THREADS;
#pragma unroll 1
  for (u64 i = u64(blockIdx.x) * BLOCK_THREADS + threadIdx.x; i < count; i += threads)
    elements[i] = Bits<TYPE>(element_bits(generator, first + i));
}
