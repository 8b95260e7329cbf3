// The programs on the backend under test.
#include "tests/support/backend.h"
#include "tests/support/shell.h"

#include <glob.h>

#define HISTO256 "gpuprim-run \"$ROOT/config/histo256.ini\" --backend cuda --json "

static const char *smaller(const char *config) {
  const char *text = read_text(config);
  return strstr(text, "[sobol]")       ? "--vectors 999"
         : strstr(text, "[integrate]") ? "--set integrate.points=256 --set integrate.max_points=512"
                                       : "--n 100008";
}

TEST(every_shipped_config_verifies) {
  glob_t configs;
  assert_int_equal(glob(format("%s/configs/*.ini", getenv("ROOT")), 0, NULL, &configs), 0);
  for (size_t i = 0; i < configs.gl_pathc; i++) {
    if (strstr(read_text(configs.gl_pathv[i]), "[custom]"))
      continue; // these have tests of their own
    const cJSON *report = shell_json(
        format("gpuprim-run '%s' --backend %s --verify --json %s", configs.gl_pathv[i],
               backend_name(), getenv("GPUPRIM_TEST_BIG") ? "" : smaller(configs.gl_pathv[i])));
    assert_string_equal(json_at(report, "backend"), backend_name());
    assert_string_equal(json_at(report, "verified"), "true");
  }
  globfree(&configs);
}

TEST(a_second_run_compiles_nothing_and_an_edit_recompiles) {
  need_kernels();
  const char *command = "GPUPRIM_CACHE_DIR=cache " HISTO256 "--n 100003 --maxblocks 2 --threads 96";
  assert_string_equal(json_at(shell_json(command), "kernels/0/cache"), "miss");
  const cJSON *report = shell_json(command);
  assert_string_equal(json_at(report, "kernels/0/cache"), "hit");
  assert_string_equal(json_at(report, "helpers/0/cache"), "hit");
  assert_string_equal(json_at(report, "timing/compile_ms"), "0");
  assert_string_equal(json_at(report, "kernels/0/block"), "96");
  assert_string_equal(json_at(report, "kernels/0/grid"), "2");
  assert_string_equal(json_at(shell_json(format("%s --threads 64", command)), "kernels/0/cache"),
                      "miss");
}

TEST(the_config_chooses_the_launch) {
  need_kernels();
  assert_string_equal(
      json_at(shell_json(HISTO256 "--n 9 --set kernel.cooperative=yes"), "kernels/0/launch"),
      "cooperative");
  assert_string_equal(
      json_at(shell_json(HISTO256 "--n 9 --set kernel.cooperative=no"), "kernels/0/launch"),
      "plain");
}

TEST(a_pipe_can_be_repeated) {
  const cJSON *report =
      shell_json(format("head -c 70001 /dev/zero | " HISTO256 "- --backend %s --repeat 2 "
                        "--set input.chunk=20000",
                        backend_name()));
  assert_string_equal(json_at(report, "result/counts/0"), "70001");
}

TEST(the_machine_s_limits_are_errors_not_fallbacks) {
  need_kernels();
  assert_fails(shell(HISTO256 "--backend auto --device 99"), 3, "no device 99");
  assert_fails(shell(HISTO256 "--backend auto --n 100T --repeat 1"), 3, "whole input");
}
