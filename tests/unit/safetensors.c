#include "tests/support/reading.h"

#include <unistd.h>

#define X "input.file=x.safetensors"
#define TENSOR(name, dtype, shape, offsets)                                                        \
  "\"" name "\":{\"dtype\":\"" dtype "\",\"shape\":[" shape "],\"data_offsets\":[" offsets "]}"

TEST(every_tensor_is_a_part_in_the_order_of_its_bytes) {
  write_checkpoint("x.safetensors");
  static const char *const parts[][2] = {{":scale", NULL},
                                         {":w", "1.0 3.0"},
                                         {":<&\"\033é", "-2.0 nan"},
                                         {":none", ""},
                                         {":b", "0.5"}};
  for (int as_pipe = 0; as_pipe < 2; as_pipe++) {
    const char *path = as_pipe ? piped("x.safetensors") : "x.safetensors";
    Input *input = opened(format("input.file=%s;input.format=safetensors", path));
    assert_int_equal(gpuprim_input_part_count(input), LENGTH(parts));
    for (size_t i = 0; i < LENGTH(parts); i++) {
      gpuprim_part_info part = {.size = sizeof part};
      char *listed;
      assert_ok(gpuprim_input_get_part(input, i, &part));
      assert_ok(gpuprim_input_select(input, i));
      assert_string_equal(part.name, format("%s%s", path, parts[i][0]));
      if (!parts[i][1]) {
        assert_null(part.type);
        assert_refused(list_values(input, &listed), "F8_E8M0");
        continue;
      }
      assert_ok(list_values(input, &listed));
      assert_string_equal(listed, parts[i][1]);
    }
    assert_refused(gpuprim_input_select(input, LENGTH(parts)), "no part 5");
  }
}

TEST(a_tensor_is_found_in_whichever_shard_has_it) {
  write_checkpoint("x.safetensors");
  write_safetensors("y.safetensors", "{" TENSOR("mask", "BOOL", "2", "0,2") "}", "\1\0", 2);
  const char *paths[] = {"x.safetensors", "y.safetensors"};
  Input *input;
  char *listed;
  assert_ok(gpuprim_input_open(&input, config_of("input.tensor=mask"), paths, 2));
  assert_ok(list_values(keep_input(input), &listed));
  assert_string_equal(listed, "1 0");
  assert_refused(gpuprim_input_open(&input, config_of("input.tensor=bias"), paths, 2), "b, mask");
  assert_refused(open_and_read(X), "x.safetensors:scale");
}

TEST(a_header_that_lies_is_refused) {
  static const char *const cases[][2] = {
      {"{" TENSOR("a", "U8", "5", "0,5") "}", "cut short"},
      {"{" TENSOR("a", "U8", "3", "0,3") "}", "left over"},
      {"{" TENSOR("a", "U16", "4", "0,4") "}", "its shape has 4 of U16"},
      {"{" TENSOR("a", "U8", "3", "0,3") "," TENSOR("b", "U8", "2", "2,4") "}", "begins at byte"},
      {"{" TENSOR("a", "U8", "-4", "0,4") "}", "shape"},
      {"{" TENSOR("a", "U8", "4294967296,4294967296", "0,0") "}", "shape"},
      {"{" TENSOR("a", "U8", "4", "4,0") "}", "data_offsets"},
      {"{\"a\": 1}", "dtype"},
      {"{\"a\": ", "no JSON object"},
      {"[]", "no JSON object"},
  };
  EACH(known, cases) {
    write_safetensors("x.safetensors", (*known)[0], "abcd", 4);
    assert_refused(open_and_read(X), (*known)[1]);
    assert_contains(gpuprim_error_message(), "x.safetensors");
    assert_refused(
        open_and_read(format("input.file=%s;input.format=safetensors", piped("x.safetensors"))),
        (*known)[1]);
  }
  write_bytes("x.safetensors", "\4\0\0\0\0\0\0\0{}\0x", 12);
  assert_refused(open_and_read(X), "no JSON object at byte 10");
  write_safetensors("x.safetensors", "{}", "", 0);
  assert_refused(open_and_read(X), "holds no tensor");
  write_bytes("x.safetensors", "\0\0\0\0\0\0\0\x40{}", 10);
  assert_refused(open_and_read(X), "claim a header of 4611686018427387904 bytes");
  assert_int_equal(truncate("x.safetensors", 3), 0);
  assert_refused(open_and_read(X), "cut short at byte 3");
}
