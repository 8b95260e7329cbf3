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

template <class T> DEVICE u64 rounded_bits(f64 value) {
  const u32 single = bit_cast<u32>(f32(value));
  if constexpr (is_same<T, f16>)
    return half_from(f32(value));
  else if constexpr (is_same<T, bf16>)
    return (single + 0x7fff + (single >> 16 & 1)) >> 16;
  else
    return is_same<T, f32> ? single : bit_cast<u64>(value);
}

DEVICE u64 element_bits(const Generator &recipe, u64 position) {
  if (recipe.mode == GENERATE_CONSTANT)
    return recipe.base;
  const bool random = recipe.mode == GENERATE_RANDOM;
  u64 step = random ? random_word(recipe.key, position) : position;
  if (recipe.span && !(random && is_real<TYPE>))
    step = random ? __umul64hi(step, recipe.span) : step % recipe.span;
  if (!is_real<TYPE>)
    return recipe.base + step;
  const f64 share = f64(step >> 11) * 0x1p-53;
  const f64 value =
      random ? recipe.low * (1 - share) + recipe.high * share : recipe.low + f64(step);
  return rounded_bits<TYPE>(value < recipe.least      ? recipe.least
                            : value > recipe.greatest ? recipe.greatest
                                                      : value);
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    generate(Generator recipe, Bits<TYPE> *elements, u64 first, u64 count) {
  const u64 threads = u64(gridDim.x) * BLOCK_THREADS;
#pragma unroll 1
  for (u64 i = u64(blockIdx.x) * BLOCK_THREADS + threadIdx.x; i < count; i += threads)
    elements[i] = Bits<TYPE>(element_bits(recipe, first + i));
}
