// Past each limit of docs/limits.md, the refusal is quick and small in memory.
#include "tests/support/shell.h"

#include <sys/resource.h>

enum { MOST_SECONDS = 2, MOST_KIB = 100 << 10 };

static double seconds_of(const struct rusage *usage) {
  return (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
         1e-6 * (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec);
}

static void check_refused(const char *command, const char *cause) {
  struct rusage before, after;
  assert_int_equal(getrusage(RUSAGE_CHILDREN, &before), 0);
  // ASan would keep what has been freed.
  assert_fails(shell(format("ASAN_OPTIONS=quarantine_size_mb=0 %s", command)), 2, cause);
  assert_int_equal(getrusage(RUSAGE_CHILDREN, &after), 0);
  if (seconds_of(&after) - seconds_of(&before) > MOST_SECONDS || after.ru_maxrss > MOST_KIB)
    FAIL_TEST("%s took %.1f s and %ld KiB", command, seconds_of(&after) - seconds_of(&before),
              after.ru_maxrss);
}

// The bytes, then a hole that takes no room on the disk.
#define WRITE_HUGE(path, bytes)                                                                    \
  (write_bytes(path, bytes, sizeof(bytes) - 1), succeed("truncate -s 64G " path))

TEST(configs) {
  WRITE_HUGE("huge.ini", "[reduce]\n");
  check_refused("gpuprim-run huge.ini", "16 MiB");
  succeed("(echo [define]; seq -f 'a%.0f = 1' 900000) >many.ini");
  check_refused("gpuprim-run many.ini", "many.ini:4097: define.a4096 = 1: a config can have 4096");
}

TEST(expressions) {
  static const char *const cases[][3] = {
      {"(", "9000", "64"}, {"-", "9000", "64"}, {"x+", "5000", "2048"}, {"x+", "4000000", "16384"}};
  EACH(known, cases) {
    succeed(format("(printf '[input]\\ntype=u8\\n[count]\\nwhere='; yes -- '%s' | head -%s | tr -d "
                   "'\\n'; echo x) >a.ini",
                   (*known)[0], (*known)[1]));
    check_refused("gpuprim-run a.ini /dev/null --backend cpu", (*known)[2]);
  }
}

TEST(bins_and_dimensions) {
  check_refused(RUN_ON_CPU("histo256") "--set histogram.bins=67108865", "67108864");
  check_refused(RUN_ON_CPU("sobol") "--dimensions 21202", "21201");
  check_refused(RUN_ON_CPU("keister") "--set integrate.dimensions=4097", "4096");
  check_refused(RUN_ON_CPU("sobol") "--vectors 4294967297", "bits");
}

TEST(headers_and_rows) {
  WRITE_HUGE("a.npy", "\x93NUMPY\2\0\1\0\1\0");
  check_refused(RUN_ON_CPU("stats") "a.npy", "the limit is 65536");
  WRITE_HUGE("a.safetensors", "\x01\xe1\xf5\x05\0\0\0\0{");
  check_refused(RUN_ON_CPU("stats") "a.safetensors",
                "100000001 bytes, and the format's limit is 100 MB");
  succeed("head -c 40000000 /dev/zero | tr '\\0' 1 >a.csv");
  check_refused(RUN_ON_CPU("stats") "a.csv", "longer than 16777216 bytes");
}

TEST(images) {
  WRITE_HUGE("wide.png", "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x01\x00\x00\x01\x00\x00\x00\x01\x08\x00\x00"
                         "\x00\x00\xe7\xe8\x42\xd0\0\0\0\0IDAT");
  check_refused(RUN_ON_CPU("images") "wide.png", "16777217 pixels wide");
  WRITE_HUGE("woven.png", "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x00\x01\x00\x00\x00\x00\x80\x01\x08\x00"
                          "\x00\x00\x01\xb1\x08\x66\x60\0\0\0\0IDAT");
  check_refused(RUN_ON_CPU("images") "woven.png", "interlaced image is 2 GiB");
}
