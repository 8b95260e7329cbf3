#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  const char *const columns[] = {NULL, "2", "value"};
  read_as("text", columns[size % LENGTH(columns)], bytes, size);
  return 0;
}
