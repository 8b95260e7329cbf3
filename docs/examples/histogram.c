// Counts bytes that are on the GPU, and leaves the counts there.
//   cc histogram.c $(pkg-config --cflags --libs gpuprim) -I$CUDA_HOME/include -L$CUDA_HOME/lib64
//   -lcudart
#include <cuda_runtime_api.h>
#include <gpuprim.h>
#include <stdio.h>

static int count_bytes(const void *bytes, size_t size, void *counts, cudaStream_t stream) {
  gpuprim_config *config = NULL;
  gpuprim_device *device = NULL;
  gpuprim_plan *plan = NULL;
  int failed =
      gpuprim_config_create(&config) || gpuprim_config_set(config, "input.type", "u8") ||
      gpuprim_config_set(config, "histogram.bins", "256") || gpuprim_device_open(&device, 0) ||
      gpuprim_plan_create(&plan, config, device, NULL) || // keep the plan for further calls
      gpuprim_plan_compute(plan, bytes, size, (const char *[]){"counts"}, &counts, 1, stream);
  if (failed)
    fprintf(stderr, "%s\n", gpuprim_error_message());
  failed |= cudaStreamSynchronize(stream) != cudaSuccess;
  gpuprim_config_destroy(config);
  failed |= gpuprim_plan_destroy(plan);
  return gpuprim_device_close(device) || failed;
}

int main(void) {
  static const char text[] = "abracadabra";
  uint64_t counts[256];
  void *bytes, *on_device;
  cudaStream_t stream;
  if (cudaStreamCreate(&stream) || cudaMalloc(&bytes, sizeof text) ||
      cudaMalloc(&on_device, sizeof counts) ||
      cudaMemcpyAsync(bytes, text, sizeof text, cudaMemcpyHostToDevice, stream)) {
    fprintf(stderr, "gpuprim %s cannot use the GPU: %s\n", gpuprim_version(),
            cudaGetErrorString(cudaGetLastError()));
    return 3;
  }
  if (count_bytes(bytes, sizeof text, on_device, stream) ||
      cudaMemcpy(counts, on_device, sizeof counts, cudaMemcpyDeviceToHost))
    return 1;
  return printf("a: %d, b: %d\n", (int)counts['a'], (int)counts['b']) < 0;
}
