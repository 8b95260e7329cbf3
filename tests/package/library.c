// What the built libraries and the header show to a program.
#include "tests/support/shell.h"

#define NAMES " --defined-only --extern-only --format=just-symbols "

TEST(only_the_listed_names_are_exported) {
  const char *listed = read_text(format("%s/host/exports.txt", getenv("ROOT")));
  assert_string_equal(
      shell("nm -D" NAMES "\"$ROOT/build/lib/libgpuprim.so.0\" | LC_ALL=C sort").out, listed);
  assert_string_equal(
      shell("nm" NAMES "\"$ROOT/build/lib/libgpuprim.a\" | grep -v ':$' | grep . | LC_ALL=C sort")
          .out,
      listed);
  assert_string_equal(shell("grep -v '^typedef' \"$ROOT/host/gpuprim.h\" | grep -o "
                            "'gpuprim_[a-z_]*(' | tr -d '(' | LC_ALL=C sort -u")
                          .out,
                      listed);
}

TEST(the_header_is_c11_and_cpp_and_loading_starts_nothing) {
  write_text(
      "main.c",
      "#include \"gpuprim.h\"\n#include <stdio.h>\n"
      "int main(void) { gpuprim_config *config; int status = gpuprim_config_create(&config);\n"
      "gpuprim_config_destroy(config); return puts(gpuprim_version()) < 0 || status; }\n");
  static const char *const compilers[] = {"cc -std=c11", "c++ -x c++ -std=c++11"};
  EACH(compiler, compilers) {
    Outcome outcome =
        shell(format("%s -Wall -Wextra -Wpedantic -Werror -I\"$ROOT/host\" main.c -x none "
                     "\"$ROOT/build/lib/libgpuprim.so.0\" -Wl,-rpath,\"$ROOT/build/lib\" && "
                     "LD_DEBUG=libs ./a.out",
                     *compiler));
    assert_string_equal(outcome.out, GPUPRIM_VERSION "\n");
    assert_contains(outcome.err, "libgpuprim.so.0");
    assert_null(strstr(outcome.err, "libcuda"));
    assert_null(strstr(outcome.err, "libnvrtc"));
  }
}
