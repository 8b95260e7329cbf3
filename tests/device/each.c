// --each, and files of every format, on the backend under test.
#include "tests/support/backend.h"
#include "tests/support/reading.h"
#include "tests/support/shell.h"

#include <png.h>

static const char *command_for(const char *config, const char *arguments) {
  return format("gpuprim-run \"$ROOT/config/%s.ini\" --backend %s --verify %s", config,
                backend_name(), arguments);
}

// The lines of JSON, as an array.
static const cJSON *lines_of(const char *command) {
  return shell_json(format("%s --json >lines && echo [ && paste -sd, lines && echo ]", command));
}

TEST(a_checkpoint_s_tensors_share_their_kernels) {
  write_checkpoint("1.safetensors");
  write_checkpoint("2.safetensors");
  const char *command = command_for("checkpoint", "?.safetensors --each");
  const cJSON *lines = lines_of(command);
  assert_int_equal(cJSON_GetArraySize(lines), 10);
  assert_string_equal(json_at(lines, "0"), "{\"input\":\"1.safetensors:scale\",\"result\":null,"
                                           "\"warning\":\"its type F8_E8M0 is not read\"}");
  assert_string_equal(json_at(lines, "6/result"),
                      "{\"mean\":2,\"std\":1,\"min\":1,\"max\":3,\"nan_count\":0}");
  assert_string_equal(json_at(lines, "7/input"), "2.safetensors:<&\"\033é");
  assert_string_equal(json_at(lines, "7/result/nan_count"), "1");
  assert_string_equal(json_at(lines, "8/result/min"), "null");
  assert_string_equal(json_at(lines, "9/result/max"), "0.5");

  const char *table = shell(command).out;
  assert_contains(table, "input                type  n  mean   std   min   max  nan_count\n"
                         "1.safetensors:<&\"?é  bf16  2    -2     0    -2    -2          1\n");
  assert_contains(table, "1.safetensors:scale  its type F8_E8M0 is not read\n"
                         "1.safetensors:w       f32  2     2     1     1     3          0\n");
  assert_contains(table, "2 NOT read");

  // With no cache, a kernel that is made again would be compiled again.
  lines = lines_of(format("GPUPRIM_CACHE_DIR=/dev/null/x %s", command));
  int compiled[2] = {0};
  for (int i = 0; i < 10; i++)
    compiled[i / 5] += i % 5 && strcmp(json_at(lines, format("%d/timing/compile_ms", i)), "0") != 0;
  // One for each type, and one for the two tensors that run together.
  assert_int_equal(compiled[0], strcmp(backend_name(), "cuda") == 0 ? 3 : 0);
  assert_int_equal(compiled[1], 0);
}

TEST(images_run_together_or_one_by_one) {
  write_png("a.png", (PngShape){2, 1, 8, .colour_type = PNG_COLOR_TYPE_RGB},
            (uint16_t[]){0, 1, 255, 0, 2, 255});
  write_png("b.png", (PngShape){1, 1, .depth = 8}, (uint16_t[]){9});
  const cJSON *report = shell_json(command_for("images", "a.png a.png a.png --json"));
  assert_string_equal(json_at(report, "result/counts/1/2"), "3");
  assert_string_equal(json_at(report, "result/counts/2/255"), "6");
  assert_fails(shell(command_for("images", "a.png b.png")), 2, "b.png has 1 channels");
  assert_string_equal(
      json_at(lines_of(command_for("images", "a.png b.png --each")), "1/result/counts/9"), "1");
}

TEST(two_passes_need_a_file) {
  write_text("x.csv", "t;v\na;1,5\nb;\nc;3,5\n");
  const char *settings = "--json --set histogram.range=auto --set histogram.bins=2 "
                         "--set input.format=text --set input.chunk=16";
  assert_string_equal(
      json_at(shell_json(format("%s x.csv", command_for("capture", settings))), "result"),
      "{\"counts\":[1,1],\"edges\":[1.5,2.5,3.5],\"below\":0,\"above\":0,\"nan\":1}");
  assert_fails(shell(format("cat x.csv | %s -", command_for("capture", settings))), 2,
               "range = auto takes two passes");
}
