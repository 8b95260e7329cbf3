#include "tests/fuzz/target.h"

#define SHARD(name)                                                                                \
  "\x35\0\0\0\0\0\0\0{\"" name "\":{\"dtype\":\"U8\",\"shape\":[1],\"data_offsets\":[0,1]}}\7"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  put_file("1", SHARD("a"), sizeof SHARD("a") - 1);
  put_file("2", SHARD("a"), sizeof SHARD("a") - 1);
  put_file("3", SHARD("b"), sizeof SHARD("b") - 1);
  read_file_as("m.safetensors.index.json", NULL, NULL, bytes, size);
  return 0;
}
