#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  const char *const names[] = {"input.npy.gz", "input.safetensors.gz", "input.csv.gz"};
  for (size_t i = 0; i < LENGTH(names); i++)
    read_file_as(names[i], NULL, NULL, bytes, size);
  return 0;
}
