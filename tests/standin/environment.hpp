// The STANDIN_* settings that both stand-ins read. docs/testing.md lists them.
#ifndef GPUPRIM_TESTS_STANDIN_ENVIRONMENT_HPP
#define GPUPRIM_TESTS_STANDIN_ENVIRONMENT_HPP

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace standin {

inline unsigned long setting(const char *name, unsigned long otherwise = 0) {
  const char *text = getenv(name);
  return text ? strtoul(text, nullptr, 10) : otherwise;
}

// Counts calls, and picks the one that the setting `name` numbers.
struct Failure {
  const char *name;
  std::atomic<unsigned long> calls = 0;

  bool strikes(const char *function) {
    if (++calls != setting(name))
      return false;
    fprintf(stderr, "stand-in: failing %s\n", function);
    return true;
  }
};

} // namespace standin

#endif
