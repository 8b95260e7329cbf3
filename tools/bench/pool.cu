// The data pool, the clock, and the ceiling.
#include "tools/bench/common.cuh"

#include <algorithm>
#include <chrono>
#include <cuda_bf16.h>
#include <cuda_fp8.h>

// NVRTC takes every function for one of the device's, and nvcc does not.
#define inline inline __device__
#include "kernels/common/sample.h"
#undef inline

namespace {

constexpr size_t POOL_BYTES = size_t(4) << 30;
constexpr size_t SMALLEST_STEP = size_t(1) << 20;
constexpr int REPETITIONS = 15;
constexpr long long LEAST_SPIN_CYCLES = 300000, SPIN_CYCLES_A_HOST_MICROSECOND = 6000;

char *pool, *host_copy, *results;
size_t result_bytes;
Data pooled;
size_t cursor;

const void *next_slice(size_t bytes) {
  if (cursor + bytes > POOL_BYTES)
    cursor = 0;
  const char *slice = pool + cursor;
  cursor += (bytes + SMALLEST_STEP - 1) / SMALLEST_STEP * SMALLEST_STEP;
  return slice;
}

__device__ double uniform(uint64_t i) {
  for (int round = 0; round < 3; round++)
    i = (i ^ i >> 32) * 0xd6e8feb86659fd93ULL + 1;
  return double(i >> 11) * 0x1p-53;
}

__device__ double sample(const Data &data, size_t i) {
  constexpr size_t RUN = 1 << 16;
  const double u = uniform(i), u4 = u * u * u * u;
  switch (data.shape) {
  case CONSTANT:
    return data.span * 0.3;
  case SKEWED:
    return data.span * u4 * u4;
  case ZIPF:
    return fmin(1 / (1 - u) - 1, data.span - 1.0);
  case SORTED:
    return data.span * (double(i % data.count) / double(data.count));
  case REVERSED:
    return data.span * (1 - double(i % data.count) / double(data.count));
  case TWO_VALUED:
    return data.span * (u < 0.5 ? 0.3 : 0.7);
  case MISLEADING:
    if (const size_t at = i % data.count, stride = data.count / USUAL_SAMPLE;
        at == sample_position(at / stride, stride))
      return 1e6 * (1 + u);
    [[fallthrough]];
  case CROWDED:
    return 1 + floor(256 * u) * 0x1p-23;
  case ONE_BANK:
    return 32 * floor(data.span * u / 32);
  case ON_EDGES:
    return floor(data.span * u);
  case SPREAD:
    return ldexp(u < 0.5 ? -1 - 2 * u : 2 * u, int(200 * uniform(~i)) - 100);
  case CANCELLING:
    return (i & RUN ? -1 : 1) * ldexp(1 + uniform(i & ~RUN), int(200 * uniform(~i | RUN)) - 100);
  case NORMAL:
    return normcdfinv(u + 0x1p-54);
  default:
    return data.span * u;
  }
}

// The peers take no narrow reals.
template <class Use> void with_any_type(const Data *data, Use use) {
  if (!strcmp(data->type, "f8e4m3"))
    use(__nv_fp8_e4m3());
  else if (!strcmp(data->type, "f8e5m2"))
    use(__nv_fp8_e5m2());
  else if (!strcmp(data->type, "bf16"))
    use(__nv_bfloat16());
  else
    with_type(data, use);
}

// Of two arrays, it fills the one that is that half of each slice.
template <class T> __global__ void fill(T *elements, size_t count, Data data, size_t half) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    if (!data.other_type || i / data.count % 2 == half)
      elements[i] =
          T(std::is_integral_v<T> && data.shape == NORMAL ? fmin(fabs(64 * sample(data, i)), 255.0)
                                                          : sample(data, i));
}

void fill_pool(Data data, size_t half) {
  with_any_type(&data, [&](auto element) {
    fill<<<4096, 256>>>(reinterpret_cast<decltype(element) *>(pool), POOL_BYTES / sizeof element,
                        data, half);
  });
}

__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

__device__ volatile unsigned sink;

template <int LOADS> __global__ void read_only(const uint4 *vectors, size_t count) {
  const size_t tile = size_t(blockDim.x) * LOADS;
  unsigned seen = 0;
  for (size_t at = blockIdx.x * tile + threadIdx.x; at + tile - blockDim.x < count;
       at += gridDim.x * tile) {
    uint4 loaded[LOADS];
    for (int i = 0; i < LOADS; i++)
      loaded[i] = __ldcs(vectors + at + i * blockDim.x);
    for (const uint4 &vector : loaded)
      seen ^= vector.x ^ vector.y ^ vector.z ^ vector.w;
  }
  // All but never true, but the compiler must keep the loads.
  if (seen == 0x9e3779b9)
    sink = seen;
}

__global__ void write_only(const uint4 *vectors, size_t count) {
  for (size_t at = blockIdx.x * blockDim.x + threadIdx.x; at < count; at += gridDim.x * blockDim.x)
    const_cast<uint4 *>(vectors)[at] = {unsigned(at), unsigned(at) * 0x9e3779b9, threadIdx.x,
                                        blockIdx.x};
}

// A block for each tile, which writes its share of the results.
template <int LOADS>
__global__ void read_and_write(const uint4 *vectors, size_t count, uint4 *out, size_t out_count) {
  const size_t first = size_t(blockIdx.x) * blockDim.x * LOADS + threadIdx.x,
               each = out_count / gridDim.x;
  uint4 loaded[LOADS], seen = {};
  for (int i = 0; i < LOADS; i++)
    loaded[i] = first + i * blockDim.x < count ? __ldcs(vectors + first + i * blockDim.x) : uint4{};
  for (const uint4 &vector : loaded)
    seen = {seen.x ^ vector.x, seen.y ^ vector.y, seen.z ^ vector.z, seen.w ^ vector.w};
  for (size_t at = threadIdx.x; at < each; at += blockDim.x)
    out[blockIdx.x * each + at] = seen;
  if ((seen.x ^ seen.y ^ seen.z ^ seen.w) == 0x9e3779b9)
    sink = seen.x;
}

struct Rewriter {
  void (*kernel)(const uint4 *, size_t, uint4 *, size_t);
  int threads, loads;
  size_t bytes;
};

void rewrite_slice(const Data *data, const void *slice, void *context) {
  const Rewriter &rewriter = *static_cast<Rewriter *>(context);
  const size_t vectors = data->count * element_bytes(data) / sizeof(uint4);
  rewriter.kernel<<<(vectors - 1) / rewriter.threads / rewriter.loads + 1, rewriter.threads>>>(
      static_cast<const uint4 *>(slice), vectors, reinterpret_cast<uint4 *>(results),
      rewriter.bytes / sizeof(uint4));
  REQUIRE(cudaGetLastError());
}

struct Mover {
  void (*kernel)(const uint4 *, size_t);
  int threads, loads, blocks = 0;
};

void move_slice(const Data *data, const void *slice, void *context) {
  const Mover &mover = *static_cast<Mover *>(context);
  mover.kernel<<<mover.blocks, mover.threads>>>(static_cast<const uint4 *>(slice),
                                                data->count * element_bytes(data) / sizeof(uint4));
  REQUIRE(cudaGetLastError());
}

} // namespace

size_t element_bytes(const Data *data) {
  size_t bytes = 0;
  with_any_type(data, [&](auto element) { bytes = sizeof element; });
  return bytes;
}

void pool_fill(const Data *data, const void **on_device, const void **on_host) {
  if (!pool) {
    REQUIRE(cudaMalloc(&pool, POOL_BYTES));
    host_copy = static_cast<char *>(malloc(POOL_BYTES));
    REQUIRE(host_copy ? cudaSuccess : cudaErrorMemoryAllocation);
  }
  const size_t bytes = data->count * element_bytes(data);
  cursor = 0;
  *on_device = next_slice(bytes);
  *on_host = host_copy;
  if (data->shape == NORMAL && pooled.shape == NORMAL && !strcmp(data->type, pooled.type) &&
      data->count <= pooled.count && !data->other_type && !pooled.other_type)
    return;
  pooled = *data;
  Data first = *data;
  first.count /= data->other_type ? 2 : 1;
  fill_pool(first, 0);
  if (data->other_type)
    fill_pool(
        {data->other_type, first.count, data->span, data->other_shape, data->type, data->shape}, 1);
  REQUIRE(cudaGetLastError());
  if (data->shape == NORMAL)
    pooled.count = std::max<uint64_t>(data->count, (1 << 30) / element_bytes(data));
  REQUIRE(cudaMemcpy(host_copy, *on_device, pooled.count * element_bytes(data),
                     cudaMemcpyDeviceToHost));
}

void *results_room(size_t bytes) {
  if (bytes > result_bytes) {
    REQUIRE(cudaFree(results));
    REQUIRE(cudaMalloc(&results, result_bytes = bytes));
  }
  return results;
}

void results_fetch(void *copy, const void *on_device, size_t bytes) {
  REQUIRE(cudaMemcpy(copy, on_device, bytes, cudaMemcpyDeviceToHost));
}

void results_put(void *on_device, const void *from, size_t bytes) {
  REQUIRE(cudaMemcpy(on_device, from, bytes, cudaMemcpyHostToDevice));
}

double time_work(Work *work, const Data *data, void *context) {
  const size_t bytes = data->count * element_bytes(data);
  cudaEvent_t start, stop;
  REQUIRE(cudaEventCreate(&start));
  REQUIRE(cudaEventCreate(&stop));
  work(data, next_slice(bytes), context); // loads the kernels
  REQUIRE(cudaDeviceSynchronize());
  const auto before = std::chrono::steady_clock::now();
  work(data, next_slice(bytes), context);
  const long long queuing =
      (std::chrono::steady_clock::now() - before) / std::chrono::microseconds(1);
  float milliseconds[REPETITIONS];
  for (float &time : milliseconds) {
    spin<<<1, 1>>>(std::clamp(queuing * SPIN_CYCLES_A_HOST_MICROSECOND, LEAST_SPIN_CYCLES,
                              20 * LEAST_SPIN_CYCLES));
    REQUIRE(cudaGetLastError());
    REQUIRE(cudaEventRecord(start));
    work(data, next_slice(bytes), context);
    REQUIRE(cudaEventRecord(stop));
    REQUIRE(cudaEventSynchronize(stop));
    REQUIRE(cudaEventElapsedTime(&time, start, stop));
  }
  REQUIRE(cudaEventDestroy(start));
  REQUIRE(cudaEventDestroy(stop));
  std::sort(milliseconds, milliseconds + REPETITIONS);
  return 1e3 * milliseconds[REPETITIONS / 2];
}

double time_ceiling(const Data *data, int writing) {
  const size_t vectors = data->count * element_bytes(data) / sizeof(uint4);
  double best = INFINITY;
  for (Mover mover : {Mover{read_only<2>, 1024, 2},
                      {read_only<4>, 256, 4},
                      {read_only<4>, 1024, 4},
                      {read_only<8>, 512, 8}}) {
    mover.kernel = writing ? write_only : mover.kernel;
    // A block for each tile lets the hardware even out the load.
    const int tiles = int(vectors / mover.threads / (writing ? 1 : mover.loads)) + 1;
    for (const int blocks : {resident_blocks(mover.kernel, mover.threads), tiles}) {
      mover.blocks = blocks;
      best = std::min(best, time_work(move_slice, data, &mover));
    }
  }
  return best;
}

double time_ceiling_with_results(const Data *data, size_t bytes) {
  if (bytes < data->count * element_bytes(data) / 1024)
    return time_ceiling(data, false);
  results_room(bytes);
  double best = INFINITY;
  for (Rewriter rewriter : {Rewriter{read_and_write<2>, 256, 2, bytes},
                            {read_and_write<4>, 256, 4, bytes},
                            {read_and_write<8>, 512, 8, bytes}})
    best = std::min(best, time_work(rewrite_slice, data, &rewriter));
  return best;
}
