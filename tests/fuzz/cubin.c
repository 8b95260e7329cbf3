// The checks on a user's ready code, which the driver would take on trust.
#include "tests/fuzz/target.h"

#include "runtime/ptx.h"
#include "runtime/ready_code.h"

static void read_named(const char *path, const uint8_t *bytes, size_t size) {
  Binary binary = {0};
  put_file(path, bytes, size);
  accepted(ready_code_read(path, &binary));
  const char *ptx = text_string(&binary.artifacts[ARTIFACT_PTX]);
  Parameter parameters[4];
  Text kernels = {0};
  ptx_read_parameters(ptx, "saxpy", parameters, LENGTH(parameters), &(size_t){0});
  ptx_list_kernels(ptx, &kernels);
  source_list_kernels(ptx, &kernels);
  text_free(&kernels);
  binary_free(&binary);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  read_named("a.cubin", bytes, size);
  read_named("a.ptx", bytes, size);
  return 0;
}
