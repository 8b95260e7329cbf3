// CUB doing the benchmark's work, as its documentation calls it; and plain atomics, where CUB
// cannot.
#include "tools/bench/common.cuh"

#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#if __has_include(<cub/device/device_topk.cuh>)
#define HAS_TOP_K
#include <cub/device/device_topk.cuh>
#endif

namespace {

// Grows during the untimed first call, and is kept.
struct Buffer {
  void *memory;
  size_t bytes;

  template <class T> T *holding(size_t count) {
    if (count * sizeof(T) > bytes) {
      REQUIRE(cudaFree(memory));
      REQUIRE(cudaMalloc(&memory, bytes = count * sizeof(T)));
    }
    return static_cast<T *>(memory);
  }
};

Buffer temporary, output;

struct IsThree {
  __device__ int operator()(int value) const { return value == 3; }
};

template <class Call> void call_with_storage(Call call) {
  size_t bytes = 0;
  REQUIRE(call(nullptr, bytes));
  REQUIRE(call(temporary.holding<char>(bytes + 1), bytes));
}

constexpr int SORT_THREADS = 256, SORT_ITEMS = 16, SORT_BINS = 256;

// Whole tiles only, which is all the benchmark has.
__global__ void __launch_bounds__(SORT_THREADS)
    histogram_by_sort(uint8_t *bytes, unsigned tiles, unsigned *totals) {
  using Histogram =
      cub::BlockHistogram<uint8_t, SORT_THREADS, SORT_ITEMS, SORT_BINS, cub::BLOCK_HISTO_SORT>;
  __shared__ Histogram::TempStorage storage;
  __shared__ unsigned counts[SORT_BINS];
  Histogram(storage).InitHistogram(counts);
  for (unsigned tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    uint8_t items[SORT_ITEMS];
    cub::LoadDirectBlockedVectorized(threadIdx.x, bytes + size_t(tile) * SORT_THREADS * SORT_ITEMS,
                                     items);
    __syncthreads();
    Histogram(storage).Composite(items, counts);
  }
  __syncthreads();
  atomicAdd(totals + threadIdx.x, counts[threadIdx.x]);
}

__global__ void count_globally(const float *samples, size_t count, unsigned bins,
                               unsigned *totals) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    atomicAdd(totals + min(unsigned(samples[i]), bins - 1), 1);
}

} // namespace

void histogram_by_global_atomics(const Data *data, const void *slice, void *) {
  constexpr int THREADS = 512;
  static const int blocks = resident_blocks(count_globally, THREADS);
  unsigned *totals = output.holding<unsigned>(data->span);
  REQUIRE(cudaMemsetAsync(totals, 0, data->span * sizeof *totals));
  count_globally<<<blocks, THREADS>>>(static_cast<const float *>(slice), data->count, data->span,
                                      totals);
  REQUIRE(cudaGetLastError());
}

void cub_histogram_by_sort(const Data *data, const void *slice, void *) {
  static const int blocks = resident_blocks(histogram_by_sort, SORT_THREADS);
  unsigned *totals = output.holding<unsigned>(SORT_BINS);
  REQUIRE(cudaMemsetAsync(totals, 0, SORT_BINS * sizeof *totals));
  histogram_by_sort<<<blocks, SORT_THREADS>>>(static_cast<uint8_t *>(const_cast<void *>(slice)),
                                              data->count / (SORT_THREADS * SORT_ITEMS), totals);
  REQUIRE(cudaGetLastError());
}

void cub_histogram(const Data *data, const void *slice, void *) {
  with_type(data, [&](auto element) {
    using Level = std::conditional_t<std::is_integral_v<decltype(element)>, int, decltype(element)>;
    unsigned *counts = output.holding<unsigned>(data->span);
    call_with_storage([&](void *storage, size_t &bytes) {
      return cub::DeviceHistogram::HistogramEven(
          storage, bytes, static_cast<const decltype(element) *>(slice), counts,
          int(data->span) + 1, Level(0), Level(data->span), int64_t(data->count));
    });
  });
}

void cub_sum(const Data *data, const void *slice, void *) {
  with_type(data, [&](auto element) {
    using Sum =
        std::conditional_t<std::is_integral_v<decltype(element)>, int64_t, decltype(element)>;
    Sum *sum = output.holding<Sum>(1);
    call_with_storage([&](void *storage, size_t &bytes) {
      return cub::DeviceReduce::Sum(storage, bytes, static_cast<const decltype(element) *>(slice),
                                    sum, int(data->count));
    });
  });
}

void cub_count_threes(const Data *data, const void *slice, void *) {
  int *count = output.holding<int>(1);
  call_with_storage([&](void *storage, size_t &bytes) {
    return cub::DeviceReduce::TransformReduce(storage, bytes, static_cast<const int *>(slice),
                                              count, int(data->count), cuda::std::plus<int>(),
                                              IsThree(), 0);
  });
}

struct RowStart {
  int width;
  __host__ __device__ int operator()(int row) const { return row * width; }
};

void cub_row_sums(const Data *data, const void *slice, void *) {
  const int64_t rows = int64_t(data->count / data->span);
  float *sums = output.holding<float>(rows);
  call_with_storage([&](void *storage, size_t &bytes) {
#if CUB_VERSION >= 300100
    return cub::DeviceSegmentedReduce::Sum(storage, bytes, static_cast<const float *>(slice), sums,
                                           rows, int(data->span));
#else
    const auto starts = thrust::make_transform_iterator(thrust::make_counting_iterator(0),
                                                        RowStart{int(data->span)});
    return cub::DeviceSegmentedReduce::Sum(storage, bytes, static_cast<const float *>(slice), sums,
                                           rows, starts, starts + 1);
#endif
  });
}

void cub_segment_sums(const Data *, const void *slice, void *context) {
  const Segments *segments = static_cast<const Segments *>(context);
  float *sums = output.holding<float>(segments->count);
  call_with_storage([&](void *storage, size_t &bytes) {
    return cub::DeviceSegmentedReduce::Sum(storage, bytes, static_cast<const float *>(slice), sums,
                                           segments->count, segments->offsets,
                                           segments->offsets + 1);
  });
}

void cub_sort(const Data *data, const void *slice, void *) {
  float *sorted = output.holding<float>(data->count);
  call_with_storage([&](void *storage, size_t &bytes) {
    return cub::DeviceRadixSort::SortKeys(storage, bytes, static_cast<const float *>(slice), sorted,
                                          int(data->count));
  });
}

// A CUB without it has only the sort.
void cub_top_k(const Data *data, const void *slice, void *context) {
#ifdef HAS_TOP_K
  namespace execution = cuda::execution;
  const int k = int(*static_cast<const uint32_t *>(context));
  float *values = output.holding<float>(2 * size_t(k));
  call_with_storage([&](void *storage, size_t &bytes) {
    return cub::DeviceTopK::MaxPairs(storage, bytes, static_cast<const float *>(slice), values,
                                     thrust::make_counting_iterator(0),
                                     reinterpret_cast<int *>(values + k), int(data->count), k,
                                     execution::require(execution::determinism::not_guaranteed,
                                                        execution::output_ordering::unsorted));
  });
#else
  cub_sort(data, slice, context);
#endif
}

void cub_scan(const Data *data, const void *slice, void *) {
  float *totals = output.holding<float>(data->count);
  call_with_storage([&](void *storage, size_t &bytes) {
    return cub::DeviceScan::InclusiveSum(storage, bytes, static_cast<const float *>(slice), totals,
                                         int(data->count));
  });
}

struct IsAbove {
  float threshold;
  __host__ __device__ bool operator()(float value) const { return value > threshold; }
};

void cub_select(const Data *data, const void *slice, void *context) {
  float *values = output.holding<float>(data->count + 1);
  call_with_storage([&](void *storage, size_t &bytes) {
    return cub::DeviceSelect::If(storage, bytes, static_cast<const float *>(slice), values,
                                 reinterpret_cast<int *>(values + data->count), int(data->count),
                                 IsAbove{*static_cast<const float *>(context)});
  });
}

template <class Key>
__global__ void add_by_key(const Key *keys, const float *values, size_t count, float *sums) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    atomicAdd(sums + int(keys[i]), values[i]);
}

void sums_by_global_atomics(const Data *data, const void *slice, void *) {
  const size_t count = data->count / 2;
  float *sums = output.holding<float>(data->span + 1);
  REQUIRE(cudaMemsetAsync(sums, 0, data->span * sizeof *sums));
  with_type(data, [&](auto key) {
    add_by_key<<<4096, 256>>>(static_cast<const decltype(key) *>(slice),
                              static_cast<const float *>(slice) + count, count, sums);
  });
}
