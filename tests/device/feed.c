// Files and generated data reach the backend whole.
#include "host/io/feed.h"
#include "host/plan.h"
#include "tests/support/backend.h"

TEST(the_gpu_generates_the_cpu_s_values) {
  need_kernels();
  enum { COUNT = 3001, FIRST = 1000 };
  static const char *const recipes[] = {"random", "random;input.low=3;input.high=77;input.seed=5",
                                        "sequential", "sequential;input.low=3;input.high=77",
                                        "constant;input.value=9"};
  for (Type type = 0; type < TYPE_COUNT; type++) {
    Launcher launcher = {.device = backend()};
    size_t size = type_size(type);
    char *wanted = allocate(COUNT * size), *got = allocate(COUNT * size);
    EACH(recipe, recipes) {
      Input *input;
      Feed feed;
      uint64_t count;
      char *chunk = (char *)upload(got, COUNT * size, 0);
      assert_ok(
          gpuprim_input_open(&input,
                             config_of(format("input.type=%s;input.count=%d;input.generate=%s",
                                              type_name(type), COUNT, *recipe)),
                             NULL, 0));
      assert_ok(input_read(input, wanted, COUNT, &count));
      assert_ok(device_enter(backend()));
      assert_ok(feed_open(&feed, input, &launcher, NULL));
      assert_ok(feed_start(&feed, tally_update));
      assert_ok(feed_fill(&feed, chunk, FIRST, &count));
      assert_ok(feed_fill(&feed, chunk + FIRST * size, COUNT, &count));
      assert_ok(CUDA(MemcpyDtoHAsync, got, device_address(chunk), COUNT * size, NULL));
      assert_ok(device_leave(backend(), feed_close(&feed, OK)));
      gpuprim_input_close(input);
      assert_int_equal(count, COUNT - FIRST);
      assert_memory_equal(got, wanted, COUNT * size);
    }
    assert_ok(device_enter(backend()));
    assert_ok(device_leave(backend(), launcher_unload(&launcher, OK)));
    launcher_free(&launcher);
  }
}

TEST(no_result_depends_on_the_chunk_or_on_repeats) {
  enum { COUNT = 2500001 }; // more than both stages hold
  uint16_t *data = allocate(COUNT * sizeof *data);
  for (size_t i = 0; i < COUNT; i++)
    data[i] = (uint16_t)(i * 4 / COUNT);
  write_bytes("x.bin", data, COUNT * sizeof *data);
  static const char *const inputs[] = {
      "input.file=x.bin", "input.generate=sequential;input.high=4;input.count=2500001"};
  static const char *const chunks[] = {"auto", "1000001", "2500001"};
  EACH(input, inputs) {
    EACH(chunk, chunks) {
      const char *settings =
          format("input.type=u16;histogram.bins=4;%s;input.chunk=%s", *input, *chunk);
      assert_string_equal(text_of(run_verified(settings, chunk == chunks + 1 ? 2 : 0), "counts"),
                          "625001 625000 625000 625000");
    }
  }
}

TEST(the_smallest_inputs_and_chunks) {
  write_bytes("x.bin", "\1\0\0\0\1\0", 6);
  write_bytes("empty.bin", "", 0);
  const char *settings = "input.type=u16;histogram.bins=2;input.chunk=1";
  assert_string_equal(text_of(run_verified(format("%s;input.file=x.bin", settings), 1), "counts"),
                      "1 2");
  assert_string_equal(
      text_of(run_verified(format("%s;input.file=empty.bin", settings), 1), "counts"), "0 0");
  assert_string_equal(
      text_of(run_verified(format("%s;input.generate=random;input.count=0", settings), 0),
              "counts"),
      "0 0");
}
