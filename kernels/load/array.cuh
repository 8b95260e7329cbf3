// A loader reads elements and turns them into items, which are what operators take. A schedule
// decides which thread reads what, and knows a loader only by the members of ArrayLoader.
#ifndef GPUPRIM_KERNELS_LOAD_ARRAY_CUH
#define GPUPRIM_KERNELS_LOAD_ARRAY_CUH

#include "kernels/lib/ptx.cuh"
#include "kernels/lib/tuple.cuh"
#include "kernels/lib/types.cuh"

template <class T> constexpr u32 PER_VECTOR = sizeof(uint4) / sizeof(T);

// One instruction, where a shift and a mask are two.
DEVICE u32 byte_of(u32 word, u32 i) {
  const u32 byte = __byte_perm(word, 0, 0x4440 + i);
  __builtin_assume(byte < 256);
  return byte;
}

template <class T> DEVICE T element_of(const uint4 &vector, u32 i) {
  const u32 words[] = {vector.x, vector.y, vector.z, vector.w};
  if constexpr (sizeof(T) == 8)
    return bit_cast<T>(u64(words[2 * i + 1]) << 32 | words[2 * i]);
  else if constexpr (sizeof(T) == 1)
    return T{Either<is_signed<T>, i8, u8>(byte_of(words[i / 4], i % 4))};
  else
    return bit_cast<T>(Bits<T>(words[i * sizeof(T) / 4] >> (i * sizeof(T) % 4 * 8)));
}

// From a multiple of BYTES, into the first bytes of a vector. With KEPT they stay in L2, for others
// who read the same.
template <u32 BYTES, bool KEPT = false> DEVICE uint4 load_bytes(const void *at) {
  if constexpr (BYTES == 16) {
    const uint4 *vector = static_cast<const uint4 *>(at);
    return KEPT ? load_through_l2(vector) : load_streaming(vector);
  } else {
    using Word = Either<BYTES == 8, u64, Either<BYTES == 4, u32, Either<BYTES == 2, u16, u8>>>;
    const u64 word =
        KEPT ? __ldg(static_cast<const Word *>(at)) : __ldcs(static_cast<const Word *>(at));
    return {u32(word), u32(word >> 32), 0, 0};
  }
}

// The values of N elements, and whether each is taken. Item i has the index `index + i * step`.
template <class V, u32 N> struct Items {
  V values[N];
  bool selected[N];
  u32 index, step = 1;
  // If all N stand in one vector, an operator may work on several at once.
  bool is_packed = false;
  uint4 vector = {};
};

// Value I of each, if they have several.
template <u32 I, class V, u32 N> DEVICE auto items_at(const Items<V, N> &items) {
  if constexpr (is_tuple<V>) {
    Items<TypeAt<I, V>, N> picked;
    picked.index = items.index;
    picked.step = items.step;
#pragma unroll
    for (u32 i = 0; i < N; i++) {
      picked.values[i] = get<I>(items.values[i]);
      picked.selected[i] = items.selected[i];
    }
    return picked;
  } else {
    return items;
  }
}

// For ArrayLoader: takes every element, as its bits.
struct RawBits {
  template <class... Unused> DEVICE explicit RawBits(const Unused &...) {}
  static constexpr bool KNOWS_GROUP = false;

  template <u32 N> DEVICE auto items_of(const TYPE (&elements)[N]) const {
    Items<Bits<TYPE>, N> items;
#pragma unroll
    for (u32 i = 0; i < N; i++) {
      items.values[i] = bit_cast<Bits<TYPE>>(elements[i]);
      items.selected[i] = true;
    }
    return items;
  }
};

// One dense array of TYPE.
struct OneArray {
  using Element = TYPE;
  using Vector = uint4;
  static constexpr u32 WIDTH = PER_VECTOR<TYPE>;

  const TYPE *data;

  template <class... Unused>
  DEVICE explicit OneArray(const void *elements, const Unused &...)
      : data(static_cast<const TYPE *>(elements)) {}

  // The elements before the first vector. That starts on a cache line, so that no line is fetched
  // by two warps.
  DEVICE u32 head() const { return u32(-u64(data) % 128 / sizeof(TYPE)); }

  // Vector `at` after `head` elements.
  template <bool KEPT> DEVICE Vector load_vector(u32 head, u64 at) const {
    return load_bytes<16, KEPT>(reinterpret_cast<const uint4 *>(data + head) + at);
  }
  DEVICE Element load(u64 index) const { return data[index]; }
  DEVICE void prefetch(u32 index) const { prefetch_to_l2(data + index); }

  // For boxes, which have addresses. That of N elements is a multiple of their size.
  template <u32 N> DEVICE Vector load_at(const char *at) const {
    return load_bytes<N * sizeof(TYPE)>(at);
  }
  DEVICE Element element_at(const char *at) const { return *reinterpret_cast<const TYPE *>(at); }

  static DEVICE Element element_in(const Vector &vector, u32 i) {
    return element_of<TYPE>(vector, i);
  }
};

// `Arrays` is OneArray, or has the same members.
template <class Transform, class Arrays = OneArray> struct ArrayLoader : Arrays {
  using Element = typename Arrays::Element;
  using Vector = typename Arrays::Vector;

  Transform transform;

  template <class... Arguments>
  DEVICE explicit ArrayLoader(const void *elements, const Arguments &...arguments)
      : Arrays(elements, arguments...), transform(arguments...) {}

  // The loader for the elements of that group.
  using InGroup = Either<Transform::KNOWS_GROUP, ArrayLoader, const ArrayLoader &>;
  DEVICE InGroup in_group([[maybe_unused]] u64 group) const {
    if constexpr (Transform::KNOWS_GROUP) {
      ArrayLoader own = *this;
      own.transform.enter(group);
      return own;
    } else {
      return *this;
    }
  }

  template <u32 N> DEVICE auto decode(const Element (&elements)[N], u32 index) const {
    auto items = transform.items_of(elements);
    items.index = index;
    return items;
  }
  // The first N elements of a vector.
  template <u32 N = Arrays::WIDTH> DEVICE auto decode(const Vector &vector, u32 index) const {
    Element elements[N];
#pragma unroll
    for (u32 i = 0; i < N; i++)
      elements[i] = Arrays::element_in(vector, i);
    auto items = decode(elements, index);
    if constexpr (is_same<Vector, uint4>) {
      items.is_packed = true;
      items.vector = vector;
    }
    return items;
  }
  DEVICE auto item(u32 index) const {
    const Element elements[] = {this->load(index)};
    return decode(elements, index);
  }
};

#endif
