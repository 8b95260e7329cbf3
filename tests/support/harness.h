// What every test program has: registration, a scratch folder as its working folder, and files.
#ifndef GPUPRIM_TESTS_SUPPORT_HARNESS_H
#define GPUPRIM_TESTS_SUPPORT_HARNESS_H

#include "host/gpuprim.h"
#include "runtime/text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

void test_register(const char *name, CMUnitTestFunction function);

#define TEST(name)                                                                                 \
  static void name(void **unused);                                                                 \
  __attribute__((constructor)) static void register_##name(void) { test_register(#name, name); }   \
  static void name(void **unused __attribute__((unused)))

#define EACH(item, array)                                                                          \
  for (__typeof__ (&(array)[0])(item) = (array); (item) < (array) + LENGTH(array); (item)++)

// Fails the test with a message that reaches the report.
#define FAIL_TEST(...) fail_at(__FILE__, __LINE__, format(__VA_ARGS__))
_Noreturn void fail_at(const char *file, int line, const char *message);

#define assert_ok(call)                                                                            \
  do {                                                                                             \
    if ((call) != GPUPRIM_OK)                                                                      \
      FAIL_TEST("%s: %s", #call, gpuprim_error_message());                                         \
  } while (0)
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
#define assert_refused(call, part)                                                                 \
  do {                                                                                             \
    assert_int_equal(call, GPUPRIM_INVALID);                                                       \
    assert_contains(gpuprim_error_message(), part);                                                \
  } while (0)
void check_contains(const char *text, const char *part, const char *file, int line);

// These live until the test ends.
void *keep(void *memory, void (*release)(void *));
void *allocate(size_t bytes);
PRINTF_LIKE(1) char *format(const char *pattern, ...);
char *read_text(const char *path);
// `settings` is section.key=value, joined by ';'.
gpuprim_config *config_of(const char *settings);

void write_bytes(const char *path, const void *bytes, size_t size);
void write_text(const char *path, const char *text);
// `header` is the inside of the dict.
void write_npy(const char *path, int version, const char *header, const void *bytes, size_t size);

// Under make test-all and make test-gpu. Otherwise, tests of many combinations take a sample.
bool is_exhaustive(void);

// The same sequence in every test, unless it gives a seed.
void random_seed(uint64_t seed);
uint64_t random_bits(void);
// In [0, 1).
double random_share(void);

#endif
