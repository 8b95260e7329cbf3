#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  read_as("tiff", NULL, bytes, size);
  return 0;
}
