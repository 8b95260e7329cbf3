// The elements of several arrays side by side, by the macros INPUTS, ACCESS and OPERAND_RANK.
// Without the last two, all arrays are dense.
#ifndef GPUPRIM_KERNELS_LOAD_ARRAYS_CUH
#define GPUPRIM_KERNELS_LOAD_ARRAYS_CUH

#include "kernels/load/array.cuh"
#include "kernels/load/operators.cuh"

DEVICE u64 divided(u64 number, const LongDivisor &divisor) {
  return __umul64hi(2 * number, divisor.factor) >> divisor.shift;
}

#ifdef INPUT_COUNT

#ifndef ACCESS
#define ACCESS 0
#define OPERAND_RANK 1
#endif

#define INPUT_TYPE(number, Type) Type,

struct SeveralArrays {
  using Element = Tuple<INPUTS(INPUT_TYPE) bool>; // the last only ends the list
  struct Vector {
    uint4 of[INPUT_COUNT];
  };
  static constexpr u32 WIDTH = PER_VECTOR<TYPE>;
  template <u32 I> static constexpr u32 ACCESS_OF = u32(ACCESS) >> 2 * I & 3;
  template <u32 I> using Input = TypeAt<I, Element>;

  const Operands &operands;
  u64 first; // the index of the batch's first element

  static DEVICE u64 index_at(const void *at) { return (u64(at) - OPERANDS_ADDRESS) / sizeof(TYPE); }

  DEVICE SeveralArrays(const void *data, const Numbers &numbers)
      : operands(numbers.operands), first(index_at(data)) {}

  template <u32 I> DEVICE const Input<I> *find(u64 index) const {
    const Operand &array = operands.arrays[I];
    u64 position = operands.origin + index, offset = 0;
#pragma unroll
    for (u32 axis = 0; ACCESS_OF<I> != READ_DENSE && axis < OPERAND_RANK; axis++) {
      const u64 rest = axis + 1 < OPERAND_RANK ? divided(position, operands.lengths[axis]) : 0;
      offset += (position - rest * operands.lengths[axis].value) * array.strides[axis];
      position = rest;
    }
    return reinterpret_cast<const Input<I> *>(
        array.address + (ACCESS_OF<I> == READ_DENSE ? position : offset) * sizeof(Input<I>));
  }

  template <u32 I> DEVICE u64 bits_of(u64 index) const {
    return __ldg(reinterpret_cast<const Bits<Input<I>> *>(find<I>(index)));
  }

  // bits(i) gives element i.
  template <u32 I, u32 N, class BitsAt> static DEVICE uint4 packed(BitsAt bits) {
    constexpr u32 SIZE = sizeof(Input<I>);
    u32 words[4] = {};
#pragma unroll
    for (u32 i = 0; i < (ACCESS_OF<I> == READ_REPEATED ? 1 : N); i++) {
      const u64 own = bits(i);
      words[i * SIZE / 4] |= u32(own) << i * SIZE % 4 * 8;
      if (SIZE == 8)
        words[(2 * i + 1) % 4] = u32(own >> 32);
    }
    return {words[0], words[1], words[2], words[3]};
  }

  // `index` is a multiple of N. Of an array that is not dense, others will want the same.
  template <u32 N, bool KEPT> DEVICE Vector load_some(u64 index) const {
    Vector vector;
    each_index<INPUT_COUNT>([&](auto input) {
      constexpr u32 I = decltype(input)::VALUE;
      if constexpr (ACCESS_OF<I> == READ_DENSE)
        vector.of[I] = load_bytes<N * sizeof(Input<I>), KEPT>(find<I>(index));
      else if constexpr (ACCESS_OF<I> == READ_ROWS)
        vector.of[I] = load_bytes<N * sizeof(Input<I>), true>(find<I>(index));
      else
        vector.of[I] = packed<I, N>([&](u32 i) { return bits_of<I>(index + i); });
    });
    return vector;
  }

  // For a vector that begins before `end`, and may reach past it.
  template <u32 N> DEVICE Vector load_before(const char *at, const char *end) const {
    Vector vector;
    each_index<INPUT_COUNT>([&](auto input) {
      constexpr u32 I = decltype(input)::VALUE;
      vector.of[I] =
          packed<I, N>([&](u32 i) { return bits_of<I>(min(index_at(at) + i, index_at(end) - 1)); });
    });
    return vector;
  }

  DEVICE Element load_one(u64 index) const {
    Element element{};
    each_index<INPUT_COUNT>([&](auto input) {
      constexpr u32 I = decltype(input)::VALUE;
      get<I>(element) = bit_cast<Input<I>>(Bits<Input<I>>(bits_of<I>(index)));
    });
    return element;
  }

  DEVICE u32 head() const { return u32(-first % WIDTH); }
  template <bool KEPT> DEVICE Vector load_vector(u32 head, u64 at) const {
    return load_some<WIDTH, KEPT>(first + head + at * WIDTH);
  }
  DEVICE Element load(u64 index) const { return load_one(first + index); }
  DEVICE void prefetch(u32 index) const {
    each_index<INPUT_COUNT>([&](auto input) {
      if (constexpr u32 I = decltype(input)::VALUE; ACCESS_OF<I> == READ_DENSE)
        prefetch_to_l2(find<I>(first + index));
    });
  }
  template <u32 N> DEVICE Vector load_at(const char *at) const {
    return load_some<N, false>(index_at(at));
  }
  DEVICE Element element_at(const char *at) const { return load_one(index_at(at)); }

  static DEVICE Element element_in(const Vector &vector, u32 i) {
    Element element{};
    each_index<INPUT_COUNT>([&](auto input) {
      constexpr u32 I = decltype(input)::VALUE;
      get<I>(element) = element_of<Input<I>>(vector.of[I], ACCESS_OF<I> == READ_REPEATED ? 0 : i);
    });
    return element;
  }
};

using Inputs = SeveralArrays;
#else
#define INPUTS(X) X(0, TYPE)
using Inputs = OneArray;
#endif

#endif
