#include "kernels/common/batch.h"
#include "tools/bench/common.cuh"
#include "tools/bench/launch.h"

#include <algorithm>
#include <chrono>
#include <cuda.h>
#include <vector>

namespace {

constexpr int BATCH = 200, BATCHES = 101; // a batch fits in the driver's queue

template <class Function> Function *driver_function(const char *name) {
  void *function;
  REQUIRE(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableLegacyStream));
  return reinterpret_cast<Function *>(function);
}
#define DRIVER(name) driver_function<decltype(name)>(#name)

void check_driver(CUresult result) { REQUIRE(cudaError_t(result)); }

template <class Launch> double time_batch(Launch launch) {
  REQUIRE(cudaDeviceSynchronize());
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < BATCH; i++)
    launch();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
             .count() /
         BATCH;
}

double median(std::vector<double> times) {
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

} // namespace

void time_launches(Work *work, const Data *data, void *context, const gpuprim_kernel_info *kernel,
                   double *own_us, double *bare_us) {
  constexpr size_t ROOM = 16 << 10;
  char *zeros;
  const size_t bytes = 2 * ROOM + data->count * element_bytes(data);
  REQUIRE(cudaMalloc(&zeros, bytes));
  REQUIRE(cudaMemset(zeros, 0, bytes));
  Batch batch{};
  batch.data = zeros + 2 * ROOM;
  batch.state = zeros;
  batch.sync = reinterpret_cast<GridSync *>(zeros + ROOM);

  batch.count = unsigned(data->count);
  batch.fresh = 1;
  CUcontext current;
  CUmodule module;
  CUfunction function;
  check_driver(DRIVER(cuCtxGetCurrent)(&current));
  check_driver(DRIVER(cuModuleLoadData)(&module, kernel->cubin));
  check_driver(DRIVER(cuModuleGetFunction)(&function, module, kernel->name));
  const auto push = DRIVER(cuCtxPushCurrent);
  const auto launch = DRIVER(cuLaunchKernel);
  const auto pop = DRIVER(cuCtxPopCurrent);
  uint64_t numbers[MOST_NUMBERS] = {3};
  void *arguments[] = {&batch, numbers};

  std::vector<double> own, bare;
  for (int i = 0; i < BATCHES; i++) {
    own.push_back(time_batch([&] { work(data, batch.data, context); }));
    bare.push_back(time_batch([&] {
      check_driver(push(current));
      check_driver(launch(function, 1, 1, 1, kernel->block, 1, 1, 0, nullptr, arguments, nullptr));
      check_driver(pop(&current));
    }));
  }
  *own_us = median(own);
  *bare_us = median(bare);
  REQUIRE(cudaDeviceSynchronize());
  check_driver(DRIVER(cuModuleUnload)(module));
  REQUIRE(cudaFree(zeros));
}
