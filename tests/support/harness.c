#include "tests/support/harness.h"

#include "runtime/files.h"

#include <errno.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct Kept {
  struct Kept *earlier;
  void *memory;
  void (*release)(void *);
} Kept;

static struct CMUnitTest tests[128];
static size_t test_count;
static Kept *kept;
static uint64_t random_state;
static char scratch[] = "/tmp/gpuprim-test-XXXXXX";

void fail_at(const char *file, int line, const char *message) {
  _assert_true(0, message, file, line);
  abort();
}

void check_contains(const char *text, const char *part, const char *file, int line) {
  if (!strstr(text, part))
    fail_at(file, line, format("'%s' is missing from: %.600s", part, text));
}

void *keep(void *memory, void (*release)(void *)) {
  Kept *entry = malloc(sizeof *entry);
  if (!memory || !entry)
    abort();
  *entry = (Kept){kept, memory, release};
  kept = entry;
  return memory;
}

void *allocate(size_t bytes) { return keep(calloc(1, MAX(bytes, 1)), free); }

char *format(const char *pattern, ...) {
  char *text;
  va_list arguments;
  va_start(arguments, pattern);
  int length = vasprintf(&text, pattern, arguments);
  va_end(arguments);
  return keep(length < 0 ? NULL : text, free);
}

char *read_text(const char *path) {
  Text content = {0};
  assert_int_equal(file_read(path, SIZE_MAX, &content), 0);
  return keep(content.data, free);
}

static void release_config(void *config) { gpuprim_config_destroy(config); }

gpuprim_config *config_of(const char *settings) {
  gpuprim_config *config;
  assert_ok(gpuprim_config_create(&config));
  keep(config, release_config);
  for (char *rest = format("%s", settings), *value; (value = strsep(&rest, ";"));) {
    const char *name = strsep(&value, "=");
    if (*name)
      assert_ok(gpuprim_config_set(config, name, value));
  }
  return config;
}

void write_bytes(const char *path, const void *bytes, size_t size) {
  assert_int_equal(file_publish(path, &(Text){.data = (char *)bytes, .size = size}), 0);
}

void write_text(const char *path, const char *text) { write_bytes(path, text, strlen(text)); }

void write_npy(const char *path, int version, const char *header, const void *bytes, size_t size) {
  const char *dict = format("{%s, }   \n", header);
  uint32_t length = (uint32_t)strlen(dict);
  Text file = {0};
  text_printf(&file, "\x93NUMPY%c%c", version, 0);
  text_append(&file, &length, version == 1 ? 2 : 4);
  text_append(&file, dict, length);
  text_append(&file, bytes, size);
  write_bytes(path, keep(file.data, free), file.size);
}

bool is_exhaustive(void) { return getenv("GPUPRIM_TEST_ALL") || getenv("GPUPRIM_TEST_BIG"); }

void random_seed(uint64_t seed) { random_state = seed; }

uint64_t random_bits(void) {
  random_state = random_state * 6364136223846793005 + 1442695040888963407;
  uint64_t mixed = (random_state ^ random_state >> 32) * 0xd6e8feb86659fd93;
  return mixed ^ mixed >> 32;
}

double random_share(void) { return (double)(random_bits() >> 11) * 0x1p-53; }

static int set_up(void **unused) {
  (void)unused;
  static int number;
  const char *folder = format("%s/%d", scratch, ++number);
  random_seed(1);
  return mkdir(folder, 0700) || chdir(folder);
}

static int tear_down(void **unused) {
  (void)unused;
  for (Kept *entry; (entry = kept); free(entry)) {
    kept = entry->earlier;
    entry->release(entry->memory);
  }
  return 0;
}

void test_register(const char *name, CMUnitTestFunction function) {
  if (test_count == LENGTH(tests))
    abort();
  tests[test_count++] = (struct CMUnitTest){name, function, set_up, tear_down, NULL};
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
  (void)facts, (void)kind, (void)walk;
  return remove(path);
}

// Run from the project's root. An argument picks tests by name, with * and ?.
int main(int argc, char **argv) {
  char root[PATH_MAX], self[PATH_MAX];
  if (!getcwd(root, sizeof root) || !realpath(argv[0], self) || !mkdtemp(scratch))
    return 1;
  // The programs under test are those of this program's build.
  setenv("PATH", format("%s/../bin:%s", dirname(format("%s", self)), getenv("PATH")), 1);
  setenv("ROOT", root, 1);
  const char *shared_cache = getenv("GPUPRIM_TEST_CACHE");
  setenv("GPUPRIM_CACHE_DIR", shared_cache ? shared_cache : format("%s/cache", scratch), 1);
  // Tests change folder, so the stand-ins' path must not be relative.
  const char *libraries = getenv("LD_LIBRARY_PATH");
  if (libraries && *libraries && *libraries != '/') {
    setenv("LD_LIBRARY_PATH", format("%s/%s", root, libraries), 1);
    return rmdir(scratch) || execv(self, argv);
  }
  if (argc > 1)
    cmocka_set_test_filter(argv[1]);
  int failures =
      _cmocka_run_group_tests(program_invocation_short_name, tests, test_count, NULL, NULL);
  return nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS) || failures;
}
