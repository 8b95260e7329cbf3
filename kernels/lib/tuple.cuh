// Several values of different types, and loops over them that unroll as the code is compiled.
#ifndef GPUPRIM_KERNELS_LIB_TUPLE_CUH
#define GPUPRIM_KERNELS_LIB_TUPLE_CUH

#include "kernels/lib/types.cuh"

template <u32 I> struct Index { static constexpr u32 VALUE = I; };

// Calls use(Index<I>()) for each I from FIRST to before END.
template <u32 END, u32 FIRST = 0, class Use> DEVICE void each_index([[maybe_unused]] Use use) {
  if constexpr (FIRST < END) {
    use(Index<FIRST>());
    each_index<END, FIRST + 1>(use);
  }
}

template <class... T> struct Tuple {};
template <class First, class... Rest> struct Tuple<First, Rest...> {
  First first;
  Tuple<Rest...> rest;
};

DEVICE Tuple<> tuple_of() { return {}; }
template <class First, class... Rest>
DEVICE Tuple<First, Rest...> tuple_of(First first, Rest... rest) {
  return {first, tuple_of(rest...)};
}

// Any other type counts as a tuple of one.
template <class T> constexpr u32 SIZE_OF = 1;
template <class... T> constexpr u32 SIZE_OF<Tuple<T...>> = sizeof...(T);
template <class T> constexpr bool is_tuple = false;
template <class... T> constexpr bool is_tuple<Tuple<T...>> = true;

template <class T> struct Bare { using Type = T; };
template <class T> struct Bare<const T> { using Type = T; };

template <u32 I, class T> DEVICE auto &get(T &tuple) {
  if constexpr (!is_tuple<typename Bare<T>::Type>)
    return tuple;
  else if constexpr (I == 0)
    return tuple.first;
  else
    return get<I - 1>(tuple.rest);
}

template <u32 I, class T> DEVICE auto copy_of(T tuple) { return get<I>(tuple); }
template <u32 I, class T> using TypeAt = decltype(copy_of<I>(T()));

// The tuple of make(Index<I>()) for each I before END.
template <u32 END, class Make, class... Made>
DEVICE auto tuple_by([[maybe_unused]] Make make, Made... made) {
  if constexpr (sizeof...(Made) == END)
    return tuple_of(made...);
  else
    return tuple_by<END>(make, made..., make(Index<sizeof...(Made)>()));
}

#endif
