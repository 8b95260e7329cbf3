// Where the elements of a strided array stand. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_ARRAY_H
#define GPUPRIM_KERNELS_COMMON_ARRAY_H

enum { MOST_RANK = 64 };

typedef struct {
  unsigned rank; // 1 or more
  unsigned long long shape[MOST_RANK];
  long long strides[MOST_RANK]; // in elements
} Layout;

// From the first element to number `index` in C order.
static inline long long layout_offset(const Layout *layout, unsigned long long index) {
  long long offset = 0;
  for (unsigned axis = layout->rank - 1; axis; index /= layout->shape[axis--])
    offset += (long long)(index % layout->shape[axis]) * layout->strides[axis];
  return offset + (long long)index * layout->strides[0];
}

#endif
