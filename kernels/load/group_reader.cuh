// Reads one group of a box by the numbers of its vectors, for kernels that hold a group or go over
// it several times.
//   VECTOR     elements in a load; more than 1 only if the group is one run without gaps
//   RAGGED     it does not begin and end with vectors: the loads stay aligned, and overhang
//   SEGMENTED  it has several axes
#ifndef GPUPRIM_KERNELS_LOAD_GROUP_READER_CUH
#define GPUPRIM_KERNELS_LOAD_GROUP_READER_CUH

#include "kernels/load/loader.cuh"
#include "kernels/load/vector.cuh"

struct GroupReader {
  using Vector = Loader::Vector;

  const Box &box;
  Place place;
  Loader::InGroup loader;
  u32 overhang, vectors; // the former counts elements

  DEVICE GroupReader(const Loader &reading, const Box &of, u32 number)
      : box(of), place(box_group(&of, number)),
        loader(reading.in_group(box_group_in_all(&of, place))),
        overhang(RAGGED ? u32(u64(address_of(0))) % VECTOR_BYTES / sizeof(TYPE) : 0),
        vectors((overhang + of.size + VECTOR - 1) / VECTOR) {}

  DEVICE const char *address_of(u32 index) const {
    const i64 offset = SEGMENTED    ? box_step(&box, REDUCED, index, place).offset
                       : VECTOR > 1 ? place.offset + index
                                    : place.offset + index * box.axes[0][REDUCED].step.offset;
    return box.data + offset * i64(sizeof(TYPE));
  }

  DEVICE auto item(u32 index) const {
    const Loader::Element elements[] = {loader.element_at(address_of(index))};
    return loader.decode(elements, index);
  }

  // Past the end it loads the last again, which is quicker than a branch.
  DEVICE Vector load(u32 at) const {
    return load_aligned<RAGGED>(
        loader, box, address_of(min(at, vectors - 1) * VECTOR) - overhang * sizeof(TYPE));
  }

  // Elements that are not the group's are not selected.
  DEVICE auto decode(const Vector &vector, u32 at) const {
    auto items = loader.decode<VECTOR>(vector, at * VECTOR - overhang);
#pragma unroll
    for (u32 i = 0; i < VECTOR; i++)
      items.selected[i] &= RAGGED ? items.index + i < box.size : at < vectors;
    return items;
  }

  // visit(i, items) for vector `first + i * step`, with all COUNT loads in flight.
  template <u32 COUNT, class Visit> DEVICE void read(u32 first, u32 step, Visit visit) const {
    Vector loaded[COUNT];
#pragma unroll
    for (u32 i = 0; i < COUNT; i++)
      loaded[i] = load(first + i * step);
#pragma unroll
    for (u32 i = 0; i < COUNT; i++)
      visit(i, decode(loaded[i], first + i * step));
  }

  // THREADS take one in so many tiles of the group, from that one on: visit(items).
  template <u32 THREADS, class Visit>
  DEVICE void read_tiles(u32 thread, u32 first, u32 step, Visit visit) const {
    constexpr u32 TILE = LOADS * THREADS;
#pragma unroll 1
    for (u32 tile = first; tile < (vectors + TILE - 1) / TILE; tile += step)
      read<LOADS>(tile * TILE + thread, THREADS, [&](u32, const auto &items) { visit(items); });
  }
};

#endif
