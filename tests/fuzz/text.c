#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  const char *const columns[] = {NULL, "2", "value"};
  // With auto, the first bytes decide whether it is text.
  read_as(size % 4 ? "text" : "auto", columns[size % LENGTH(columns)], bytes, size);
  return 0;
}
