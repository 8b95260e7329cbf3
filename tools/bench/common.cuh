// What the benchmark's CUDA files share.
#ifndef GPUPRIM_TOOLS_BENCH_COMMON_CUH
#define GPUPRIM_TOOLS_BENCH_COMMON_CUH

#include "tools/bench/peers.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>

inline void require(cudaError_t error, const char *what) {
  if (error == cudaSuccess)
    return;
  fprintf(stderr, "gpuprim-bench: %s: %s\n", what, cudaGetErrorString(error));
  exit(3);
}
#define REQUIRE(...) require(__VA_ARGS__, #__VA_ARGS__)

template <class Kernel> int resident_blocks(Kernel kernel, int threads) {
  int multiprocessors, each;
  REQUIRE(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  REQUIRE(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, threads, 0));
  return each * multiprocessors;
}

// Calls `use` with a value of the data's element type.
template <class Use> void with_type(const Data *data, Use use) {
  if (!strcmp(data->type, "u8"))
    use(uint8_t());
  else if (!strcmp(data->type, "u16"))
    use(uint16_t());
  else if (!strcmp(data->type, "i32"))
    use(int32_t());
  else if (!strcmp(data->type, "f32"))
    use(float());
  else if (!strcmp(data->type, "f64"))
    use(double());
  else
    require(cudaErrorInvalidValue, data->type);
}

#endif
