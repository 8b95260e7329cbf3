// Fills a list with the keys of a sample. An element that `where` leaves out gets no group.
#include "kernels/common/radix_search.h"
#include "kernels/common/sample.h"
#include "kernels/ops/order_key.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    quantile_sample(const void *data, u32 stride, KeyList list, Numbers numbers) {
  const Loader loader(data, numbers);
#pragma unroll 1
  for (u32 i = blockIdx.x * BLOCK_THREADS + threadIdx.x; i < list.capacity;
       i += gridDim.x * BLOCK_THREADS) {
    const Loader::Element elements[] = {loader.load(sample_position(i, stride))};
    const auto items = loader.decode(elements, 0);
    static_cast<Key *>(list.keys)[i] = key_of(ordered_of(items.values[0]));
    list.groups[i] = items.selected[0] ? 0 : ~0U;
  }
}
