// What turns a file's bytes into those that its format reads: gzip, zstd, or a text's encoding.
#ifndef GPUPRIM_HOST_IO_CODECS_H
#define GPUPRIM_HOST_IO_CODECS_H

#include "runtime/error.h"

#include <stdbool.h>

enum { DEFLATE_BEST_RATIO = 1032 };

typedef struct {
  char *in, *out;
  size_t in_size, out_size;
  bool may_end; // the input so far is whole
} Flow;

typedef struct {
  unsigned best_ratio; // of the bytes that come out to those that go in
  // `file` is for messages. Close the state even if this fails.
  Status (*open)(void **state, const char *encoding, const char *file);
  // Moves the flow on as far as it can. A message gives only the cause.
  Status (*convert)(void *state, Flow *flow);
  void (*close)(void *state);
} Codec;

extern const Codec gzip_codec, zstd_codec, encoding_codec;

#endif
