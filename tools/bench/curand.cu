// cuRAND's unscrambled Sobol points, which are dimension-major, and kernels that integrate over
// them.
#include "tools/bench/common.cuh"

#include <cub/block/block_reduce.cuh>
#include <curand.h>

static void require(curandStatus_t status, const char *what) {
  require(status == CURAND_STATUS_SUCCESS ? cudaSuccess : cudaErrorUnknown, what);
}

namespace {

constexpr int THREADS = 256, DIMENSIONS = 32;

// One generator goes on through the sequence, so that no timed call sets it up.
curandGenerator_t generator_for(const Data *data) {
  static curandGenerator_t generator;
  static unsigned dimensions;
  if (!generator)
    REQUIRE(curandCreateGenerator(&generator, CURAND_RNG_QUASI_SOBOL32));
  if (dimensions != data->span)
    REQUIRE(curandSetQuasiRandomGeneratorDimensions(generator, dimensions = data->span));
  return generator;
}

__device__ double total;

template <bool ASIAN> __global__ void integrate(const float *values, size_t points) {
  using Sum = cub::BlockReduce<double, THREADS>;
  __shared__ Sum::TempStorage storage;
  double own = 0;
  for (size_t point = blockIdx.x * THREADS + threadIdx.x; point < points;
       point += gridDim.x * THREADS) {
    float f = !ASIAN, exponent = 0;
#pragma unroll
    for (int i = 0; i < DIMENSIONS; i++) {
      const float x = values[i * points + point];
      exponent += 0.03F / DIMENSIONS + 0.2F / sqrtf(DIMENSIONS) * x;
      f = ASIAN ? f + 100 * expf(exponent) : f * (0.9F + 0.2F * x);
    }
    own += ASIAN ? expf(-0.05F) * fmaxf(f / DIMENSIONS - 100, 0) : f;
  }
  own = Sum(storage).Sum(own);
  if (threadIdx.x == 0)
    atomicAdd(&total, own);
}

template <bool ASIAN> void launch_integral(const Data *data, const void *slice) {
  static const int blocks = resident_blocks(integrate<ASIAN>, THREADS);
  integrate<ASIAN>
      <<<blocks, THREADS>>>(static_cast<const float *>(slice), data->count / DIMENSIONS);
  REQUIRE(cudaGetLastError());
}

float *writable(const void *slice) { return static_cast<float *>(const_cast<void *>(slice)); }

} // namespace

void curand_points(const Data *data, const void *slice, void *) {
  REQUIRE(curandGenerateUniform(generator_for(data), writable(slice), data->count));
}

void curand_normals(const Data *data, const void *slice, void *) {
  REQUIRE(curandGenerateNormal(generator_for(data), writable(slice), data->count, 0, 1));
}

void curand_product(const Data *data, const void *slice, void *) {
  curand_points(data, slice, nullptr);
  launch_integral<false>(data, slice);
}

void curand_asian(const Data *data, const void *slice, void *) {
  curand_normals(data, slice, nullptr);
  launch_integral<true>(data, slice);
}
