#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  read_as("npz", NULL, bytes, size);
  return 0;
}
