// CUB doing the benchmark's work, as its documentation calls it.
#include "tools/bench/common.cuh"

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>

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

} // namespace

void cub_histogram(const Data *data, const void *slice, void *) {
  with_type(data, [&](auto element) {
    using Level = std::conditional_t<std::is_integral_v<decltype(element)>, int, decltype(element)>;
    unsigned *counts = output.holding<unsigned>(data->span);
    call_with_storage([&](void *storage, size_t &bytes) {
      return cub::DeviceHistogram::HistogramEven(
          storage, bytes, static_cast<const decltype(element) *>(slice), counts,
          int(data->span) + 1, Level(0), Level(data->span), int(data->count));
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
