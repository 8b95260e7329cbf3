// The loader of a job's values: `where` and `map`, whose bodies are the macros WHERE and MAP.
#ifndef GPUPRIM_KERNELS_LOAD_LOADER_CUH
#define GPUPRIM_KERNELS_LOAD_LOADER_CUH

#include "kernels/load/arrays.cuh"
#include "kernels/load/functions.cuh"

DEVICE f32 float_from_e4m3(u32 bits) {
#ifdef HAS_FP8_CONVERSIONS
  return float_from_half(u16(halves_from_e4m3(u16(bits))));
#else
  // Moved into an f16, whose exponent has a bias that is greater by 8.
  const u32 size = bits & 0x7f;
  return 256 * float_from_half(u16((bits & 0x80) << 8 | (size == 0x7f ? 0x7e00 : size << 7)));
#endif
}

// To a type of at least 32 bits that has arithmetic.
template <class T> DEVICE auto widened(T element) {
  if constexpr (is_same<T, f16>)
    return float_from_half(element.bits);
  else if constexpr (is_same<T, bf16>)
    return bit_cast<f32>(u32(element.bits) << 16);
  else if constexpr (is_same<T, f8e4m3>)
    return float_from_e4m3(element.bits);
  else if constexpr (is_same<T, f8e5m2>)
    return float_from_half(u16(element.bits << 8));
  else if constexpr (is_same<T, bool8>)
    return min(u32(element.bits), 1U);
  else
    return Either<sizeof(T) >= 4, T, Either<is_signed<T>, i32, u32>>(element);
}

#ifdef WHERE
constexpr bool HAS_WHERE = true;
#else
constexpr bool HAS_WHERE = false;
#define WHERE return 1
#endif
#ifdef MAP
constexpr bool HAS_MAP = true;
#else
constexpr bool HAS_MAP = false;
#define MAP return v0
#endif
#define DECLARE_DIVISION                                                                           \
  [[maybe_unused]] const auto divide_by_number = [&](auto a, auto b) {                             \
    return precise.divide(a, b);                                                                   \
  };
#define DECLARE_VARIABLE(number, Type)                                                             \
  [[maybe_unused]] const auto v##number = widened(get<number>(element));

template <class Precise>
DEVICE auto condition(Inputs::Element element, [[maybe_unused]] const Numbers &numbers,
                      Precise precise) {
  INPUTS(DECLARE_VARIABLE)
  DECLARE_DIVISION
  WHERE;
}

// What an earlier stage has found for a group, as mean(x) in sum(x > mean(x)). The first numbers
// are where each stands for all groups, and the next is how many groups there are.
#ifndef GROUP_VALUES
#define GROUP_VALUES(X)
#define GROUP_VALUE_COUNT 0
#endif
struct GroupValues {
  f64 of[GROUP_VALUE_COUNT + 1];
};
#define DECLARE_GROUP_VALUE(number, k) const f64 v##number = own.of[k];
#define LOAD_GROUP_VALUE(_, k)                                                                     \
  own.of[k] = __ldg(reinterpret_cast<const f64 *>(numbers.at[k]) + group);

template <class Precise>
DEVICE auto mapped(Inputs::Element element, [[maybe_unused]] const Numbers &numbers,
                   [[maybe_unused]] const GroupValues &own, Precise precise) {
  INPUTS(DECLARE_VARIABLE)
  DECLARE_DIVISION
  GROUP_VALUES(DECLARE_GROUP_VALUE)
  MAP;
}

// What an element becomes: one value, or a Tuple of them.
using Values = decltype(mapped({}, Numbers(), {}, FromLibrary()));
template <u32 I> using ValueAt = TypeAt<I, Values>;

struct Expressions {
  static constexpr bool KNOWS_GROUP = GROUP_VALUE_COUNT > 0;
  const Numbers &numbers;
  GroupValues own = {};

  DEVICE explicit Expressions(const Numbers &given) : numbers(given) { enter(0); }
  DEVICE u32 known_groups() const { return u32(numbers.at[GROUP_VALUE_COUNT]); }
  DEVICE void enter([[maybe_unused]] u64 group) { GROUP_VALUES(LOAD_GROUP_VALUE); }

  // The estimates of a few overlap, since no branch stands between them. For more, their doubts
  // would not fit in the predicates.
  template <u32 N> DEVICE auto items_of(const Inputs::Element (&elements)[N]) const {
    Items<Values, N> items;
    const auto work_out = [&](u32 i, auto precise) {
      items.values[i] = mapped(elements[i], numbers, own, precise);
      items.selected[i] = condition(elements[i], numbers, precise) != 0;
    };
    constexpr u32 FEW = N % 4 ? N : 4;
#pragma unroll
    for (u32 first = 0; first < N; first += FEW) {
      bool is_in_doubt[FEW] = {}, any_in_doubt = false;
#pragma unroll
      for (u32 i = 0; i < FEW; i++) {
        work_out(first + i, Estimating{is_in_doubt[i]});
        any_in_doubt |= is_in_doubt[i];
      }
      if (any_in_doubt) {
#pragma unroll
        for (u32 i = 0; i < FEW; i++)
          if (is_in_doubt[i])
            work_out(first + i, FromLibrary());
      }
    }
    return items;
  }

  DEVICE bool selects(Inputs::Element element) const {
    bool is_in_doubt = false;
    const bool estimate = condition(element, numbers, Estimating{is_in_doubt}) != 0;
    return is_in_doubt ? condition(element, numbers, FromLibrary()) != 0 : estimate;
  }
  DEVICE Values value_of(Inputs::Element element) const {
    bool is_in_doubt = false;
    const Values estimate = mapped(element, numbers, own, Estimating{is_in_doubt});
    return is_in_doubt ? mapped(element, numbers, own, FromLibrary()) : estimate;
  }
};

using Loader = ArrayLoader<Expressions, Inputs>;

#endif
