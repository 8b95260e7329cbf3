#include "host/io/codecs.h"

#include "host/io/libraries/library.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>

static void advance(Flow *flow, size_t taken, size_t given) {
  *flow = (Flow){flow->in + taken, flow->out + given, flow->in_size - taken, flow->out_size - given,
                 flow->may_end};
}

// zlib's z_stream.
typedef struct {
  char *in;
  unsigned in_size;
  unsigned long in_total;
  char *out;
  unsigned out_size;
  unsigned long out_total;
  const char *message;
  void *state, *allocate, *free, *context;
  int data_type;
  unsigned long checksum, reserved;
} Inflater;

enum { Z_OK = 0, Z_STREAM_END = 1, Z_MEM_ERROR = -4, Z_BUF_ERROR = -5, GZIP_WINDOW = 16 + 15 };

#define ZLIB_FUNCTIONS(X)                                                                          \
  X(int, inflateInit2_, (Inflater *, int, const char *, int))                                      \
  X(int, inflate, (Inflater *, int))                                                               \
  X(int, inflateReset, (Inflater *))                                                               \
  X(int, inflateEnd, (Inflater *))

static struct { ZLIB_FUNCTIONS(LIBRARY_POINTER) } zlib;

static Status gzip_open(void **state, const char *encoding, const char *file) {
  static Library library = {"zlib",
                            "zlib1g-dev",
                            "GPUPRIM_ZLIB",
                            "libz.so.1",
                            ZLIB_FUNCTIONS(LIBRARY_SYMBOL),
                            .addresses = &zlib};
  (void)encoding;
  TRY(library_open(&library, file));
  *state = calloc(1, sizeof(Inflater));
  return *state && zlib.inflateInit2_(*state, GZIP_WINDOW, "1", sizeof(Inflater)) == Z_OK
             ? OK
             : OUT_OF_MEMORY();
}

static Status gzip_convert(void *state, Flow *flow) {
  Inflater *inflater = state;
  // Zeros may pad a member, and another member may follow.
  while (flow->may_end && flow->in_size && !*flow->in)
    advance(flow, 1, 0);
  if (flow->may_end && !flow->in_size)
    return OK;
  inflater->in = flow->in;
  inflater->in_size = (unsigned)flow->in_size;
  inflater->out = flow->out;
  inflater->out_size = (unsigned)flow->out_size;
  int result = zlib.inflate(inflater, 0);
  advance(flow, flow->in_size - inflater->in_size, flow->out_size - inflater->out_size);
  if ((flow->may_end = result == Z_STREAM_END))
    result = zlib.inflateReset(inflater);
  return result == Z_OK || result == Z_BUF_ERROR ? OK
         : result == Z_MEM_ERROR                 ? OUT_OF_MEMORY()
                                                 : FAIL(INVALID, "damaged, or not gzip (%s)",
                                        inflater->message ? inflater->message : "zlib refuses it");
}

static void gzip_close(void *state) {
  if (state)
    zlib.inflateEnd(state);
  free(state);
}

const Codec gzip_codec = {DEFLATE_BEST_RATIO, gzip_open, gzip_convert, gzip_close};

typedef struct {
  char *bytes;
  size_t size, done;
} ZstdBuffer;

#define ZSTD_FUNCTIONS(X)                                                                          \
  X(void *, ZSTD_createDStream, (void))                                                            \
  X(size_t, ZSTD_decompressStream, (void *, ZstdBuffer *, ZstdBuffer *))                           \
  X(size_t, ZSTD_freeDStream, (void *))                                                            \
  X(unsigned, ZSTD_isError, (size_t))                                                              \
  X(const char *, ZSTD_getErrorName, (size_t))

static struct { ZSTD_FUNCTIONS(LIBRARY_POINTER) } zstd;

static Status zstd_open(void **state, const char *encoding, const char *file) {
  static Library library = {"zstd",
                            "libzstd-dev",
                            "GPUPRIM_ZSTD",
                            "libzstd.so.1",
                            ZSTD_FUNCTIONS(LIBRARY_SYMBOL),
                            .addresses = &zstd};
  (void)encoding;
  TRY(library_open(&library, file));
  return (*state = zstd.ZSTD_createDStream()) ? OK : OUT_OF_MEMORY();
}

static Status zstd_convert(void *state, Flow *flow) {
  ZstdBuffer in = {flow->in, flow->in_size, 0}, out = {flow->out, flow->out_size, 0};
  if (flow->may_end && !flow->in_size)
    return OK;
  size_t result = zstd.ZSTD_decompressStream(state, &out, &in);
  advance(flow, in.done, out.done);
  flow->may_end = !result;
  return zstd.ZSTD_isError(result)
             ? FAIL(INVALID, "damaged, not zstd, or packed with a window of over 128 MiB (%s)",
                    zstd.ZSTD_getErrorName(result))
             : OK;
}

static void zstd_close(void *state) {
  if (state)
    zstd.ZSTD_freeDStream(state);
}

// Four bytes can stand for a block of 128 KiB.
const Codec zstd_codec = {1 << 15, zstd_open, zstd_convert, zstd_close};

static Status encoding_open(void **state, const char *encoding, const char *file) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (converter == (iconv_t)-1)
    return FAIL(errno == EINVAL ? INVALID : FAILED,
                "%s: input.encoding = %s is not known here: iconv -l lists those that are", file,
                encoding);
  *state = converter;
  return OK;
}

static Status encoding_convert(void *state, Flow *flow) {
  flow->may_end = true;
  return iconv(state, &flow->in, &flow->in_size, &flow->out, &flow->out_size) == (size_t)-1 &&
                 errno == EILSEQ
             ? FAIL(INVALID, "this is no letter in input.encoding")
             : OK;
}

static void encoding_close(void *state) {
  if (state)
    iconv_close(state);
}

const Codec encoding_codec = {16, encoding_open, encoding_convert, encoding_close};
