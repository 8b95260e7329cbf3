// CUB doing the benchmark's work, as its documentation calls it.
#include "tools/bench/common.cuh"

#include <cub/device/device_histogram.cuh>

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

template <class Call> void call_with_storage(Call call) {
  size_t bytes = 0;
  REQUIRE(call(nullptr, bytes));
  REQUIRE(call(temporary.holding<char>(bytes + 1), bytes));
}

} // namespace

void cub_histogram(const Data *data, const void *slice, void *) {
  with_type(data, [&](auto element) {
    unsigned *counts = output.holding<unsigned>(data->span);
    call_with_storage([&](void *storage, size_t &bytes) {
      return cub::DeviceHistogram::HistogramEven(
          storage, bytes, static_cast<const decltype(element) *>(slice), counts,
          int(data->span) + 1, 0, int(data->span), int(data->count));
    });
  });
}
