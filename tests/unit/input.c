#include "host/io/reader.h"
#include "tests/support/reading.h"

#include <sys/resource.h>
#include <unistd.h>

#define PLAIN "'fortran_order': False, "

TEST(raw_files_and_pipes_read_alike) {
  write_bytes("x.bin", "H\1\2\3\4\xff\xfe\0\5", 9);
  for (int as_pipe = 0; as_pipe < 2; as_pipe++) {
#define X(settings) format("input.file=%s;" settings, as_pipe ? piped("x.bin") : "x.bin")
    assert_string_equal(values_of(X("input.type=i16;input.offset=1")), "513 1027 -257 1280");
    assert_string_equal(values_of(X("input.type=i16;input.offset=1;input.byte_order=big")),
                        "258 772 -2 5");
    assert_string_equal(values_of(X("input.type=u8;input.offset=9")), "");
    assert_refused(open_and_read(X("input.type=u32")), "1 bytes are left over after 2 elements");
    assert_refused(open_and_read(X("input.type=u8;input.offset=10")), "input.offset");
  }
}

TEST(npy_in_every_version_and_order) {
  for (int version = 1; version <= 3; version++) {
    write_npy("x.NPY", version, "'descr': '>i2', " PLAIN "'shape': (2, 2)", "\0\1\1\0\xff\xff\0\0",
              8);
    assert_string_equal(values_of("input.file=x.NPY;input.type=f64"), "1 256 -1 0");
    assert_string_equal(values_of(format("input.file=%s;input.format=npy", piped("x.NPY"))),
                        "1 256 -1 0");
  }
  write_npy("x.npy", 1, "\"shape\": (), " PLAIN "\"descr\": \"|b1\"", "\1", 1);
  assert_string_equal(values_of("input.file=x.npy"), "1");
  write_npy("x.npy", 1, "'descr': '<f2', " PLAIN "'shape': (3L, 0L)", "", 0);
  assert_string_equal(values_of("input.file=x.npy"), "");
}

TEST(npy_that_lies_is_refused) {
  static const char *const cases[][2] = {
      {"'descr': '|u1', " PLAIN "'shape': (5,)", "cut short"},
      {"'descr': '|u1', " PLAIN "'shape': (3,)", "left over"},
      {"'descr': '<u8', " PLAIN "'shape': (4294967296, 4294967296)", "too large"},
      {"'descr': '|u1', " PLAIN "'shape': (-4,)", "'shape'"},
      {"'descr': '|u1', 'shape': (4,)", "'fortran_order'"},
      {"'descr': '<c8', " PLAIN "'shape': (4,)", "'<c8'"},
      {"'descr': [('a', '|u1')], " PLAIN "'shape': (4,)", "structured"},
  };
  EACH(known, cases) {
    write_npy("x.npy", 1, (*known)[0], "abcd", 4);
    assert_refused(open_and_read("input.file=x.npy"), (*known)[1]);
    assert_refused(open_and_read(format("input.file=%s;input.format=npy", piped("x.npy"))),
                   (*known)[1]);
  }
  write_bytes("x.npy", "\x93NUMPY\2\0\xff\xff\xff\xff", 12);
  assert_refused(open_and_read("input.file=x.npy"), "claims");
  write_text("x.npy", "plain bytes");
  assert_refused(open_and_read("input.file=x.npy"), "not a .npy");
}

TEST(other_formats_are_raw_only_on_request) {
  write_text("x.GZ", "ab");
  assert_refused(open_and_read("input.file=x.GZ;input.type=u8"), ".GZ");
  assert_string_equal(values_of("input.file=x.GZ;input.type=u8;input.format=raw"), "97 98");
  write_bytes("x.bin", "\x93NUMPY\1\0", 8);
  assert_refused(open_and_read("input.file=x.bin;input.type=u16"), "NumPy");
}

TEST(more_files_than_may_be_open_are_one_sequence) {
  enum { FILES = 100 };
  struct rlimit limit;
  assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
  assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){FILES / 2, limit.rlim_max}), 0);
  const char *paths[FILES];
  for (int i = 0; i < FILES; i++)
    write_bytes(paths[i] = format("%d.bin", i), &i, i % 10 != 1);
  Input *input;
  char *listed;
  assert_ok(gpuprim_input_open(&input, config_of("input.type=u8"), paths, FILES));
  assert_ok(list_values(keep_input(input), &listed));
  assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
  assert_contains(listed, "0 2 3 4 5 6 7 8 9 10 12 ");
  assert_int_equal(input->chosen.count, 90);

  write_npy(paths[1] = "x.npy", 1, "'descr': '|i1', " PLAIN "'shape': (0,)", "", 0);
  assert_ok(gpuprim_input_open(&input, config_of("input.type=u8"), paths, 2));
  assert_refused(list_values(keep_input(input), &listed), "one type");
}

TEST(any_share_of_several_large_files_comes_in_order) {
  enum { COUNT = 4000003 }; // more in all than the ring holds
  uint32_t *data = allocate(COUNT * sizeof *data);
  const char *paths[] = {"a.bin", "b.bin", "c.bin"};
  for (uint32_t file = 0; file < LENGTH(paths); file++) {
    for (uint32_t i = 0; i < COUNT; i++)
      data[i] = __builtin_bswap32(file * COUNT + i);
    write_bytes(paths[file], data, COUNT * sizeof *data);
  }
  Input *input;
  assert_ok(gpuprim_input_open(&input, config_of("input.type=u32;input.byte_order=big"), paths, 3));
  keep_input(input);
  static const uint64_t shares[][2] = {{0, 12000009}, {COUNT, 1}, {7, 8000006}, {12000009, 0}};
  EACH(share, shares) {
    Text bytes = {0};
    assert_ok(read_span((Span){input->parts.items, 3, (*share)[0], .count = (*share)[1]}, &bytes));
    assert_int_equal(bytes.size, (*share)[1] * sizeof *data);
    for (uint64_t i = 0; i < (*share)[1]; i++)
      if (bits_at(U32, bytes.data, i) != (*share)[0] + i)
        FAIL_TEST("element %zu is out of place", (size_t)i);
  }
}

TEST(the_chunk_bounds_the_ring_down_to_3_mib) {
  Part part = {.type = F32, .count = 1ULL << 32};
  static const uint64_t chunks[] = {1, 3 << 20, 10 << 20, 45 << 20, 1 << 30};
  EACH(chunk, chunks) {
    assert_true(ring_bytes(ring_for((Span){&part, 1, 0, part.count, *chunk})) <=
                MAX(*chunk, 3 << 20));
  }
}

TEST(a_file_that_shrinks_is_an_error) {
  write_text("x.bin", "abcdefgh");
  Input *input = opened("input.file=x.bin;input.type=u8");
  assert_int_equal(truncate("x.bin", 5), 0);
  assert_refused(list_values(input, &(char *){0}), "cut short");
}

TEST(generated_values_follow_their_keys) {
#define GENERATE(type, mode, count) "input.type=" type ";input.generate=" mode ";input.count=" count
  assert_string_equal(values_of(GENERATE("i8", "sequential", "5;input.low=-1;input.high=2")),
                      "-1 0 1 -1 0");
  assert_string_equal(values_of(GENERATE("u8", "sequential", "3;input.low=254")), "254 255 254");
  assert_string_equal(values_of(GENERATE("f32", "sequential", "3;input.low=0.5;input.high=2")),
                      "0.5 1.5 0.5");
  assert_string_equal(values_of(GENERATE("u64", "constant", "1;input.value=0xffffffffffffffff")),
                      "18446744073709551615");
  assert_string_equal(values_of(GENERATE("f16", "random", "4;input.low=1;input.high=1.0005")),
                      "1.0 1.0 1.0 1.0");
  assert_refused(open_and_read(GENERATE("u8", "random", "1;input.high=257")), "1 to 256");
  assert_refused(open_and_read(GENERATE("u8", "random", "1;input.low=4;input.high=4")),
                 "above low");
  assert_refused(open_and_read(GENERATE("f32", "random", "1;input.low=2")), "no f32 value");
  assert_refused(open_and_read(GENERATE("f16", "constant", "1;input.value=1e5")), "too large");
  assert_refused(open_and_read(GENERATE("u8", "constant", "1")), "value =");
}

// A config's data is part of its meaning. These are SplitMix64 as docs/config.md defines it.
TEST(random_values_never_change) {
  assert_string_equal(values_of(GENERATE("u64", "random", "2;input.seed=1")),
                      "6791897765849424158 17405687883870564846");
}
