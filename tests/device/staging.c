// Files and generated data reach the backend whole.
#include "host/engine/plan.h"
#include "tests/support/backend.h"
#include "tests/support/reading.h"

#include <unistd.h>

TEST(the_gpu_generates_the_cpu_s_values) {
  need_kernels();
  enum { COUNT = 3001, FIRST = 1000 };
  static const char *const recipes[] = {"random", "random;input.low=3;input.high=77;input.seed=5",
                                        "sequential", "sequential;input.low=3;input.high=77",
                                        "constant;input.value=9"};
  for (Type type = 0; type < TYPE_COUNT; type++) {
    Launcher launcher = {.device = backend()};
    Staging staging = {.launcher = &launcher};
    size_t size = type_size(type), bytes = (COUNT - FIRST) * size;
    char *got = allocate(bytes);
    assert_ok(device_enter(backend()));
    EACH(recipe, recipes) {
      if (type == BOOL && strchr(*recipe, ';'))
        continue;
      Input *input = opened(format("input.type=%s;input.count=%d;input.generate=%s",
                                   type_name(type), COUNT, *recipe));
      Span span = {input->parts.items, 1, FIRST, .count = COUNT - FIRST};
      Text wanted = {0};
      const Block *block;
      assert_ok(read_span(input->chosen, &wanted));
      assert_ok(staging_start(&staging, (Delivery){.span = span}));
      assert_ok(staging_next(&staging, &block));
      assert_int_equal(block->count, COUNT - FIRST);
      assert_ok(CUDA(MemcpyDtoHAsync, got, device_address(block->elements), bytes, NULL));
      assert_ok(staging_stop(&staging, OK));
      assert_memory_equal(got, wanted.data + FIRST * size, bytes);
    }
    assert_ok(device_leave(backend(), launcher_unload(&launcher, staging_close(&staging, OK))));
    launcher_free(&launcher);
  }
}

TEST(no_result_depends_on_the_chunk_or_on_repeats) {
  enum { COUNT = 2500001 }; // several slots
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

// A position shows any block that is out of place, or is overwritten before its kernel has run.
TEST(more_slots_than_the_ring_holds_arrive_in_order) {
  size_t count = getenv("GPUPRIM_TEST_BIG") ? 100000007 : 8500003;
  uint64_t *data = allocate(count * sizeof *data);
  for (size_t i = 0; i < count; i++)
    data[i] = i == count - 77777 ? count : i;
  write_bytes("x.bin", data, count * sizeof *data);
  const gpuprim_result *result =
      run_unverified("input.type=u64;input.file=x.bin;input.chunk=7000000;reduce.ops=sum argmax");
  assert_string_equal(text_of(result, "sum"), format("%zu", count * (count - 1) / 2 + 77777));
  assert_string_equal(text_of(result, "argmax"), format("%zu", count - 77777));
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

static void cut_file(void *context, uint64_t bytes, uint64_t total) {
  (void)context, (void)bytes, (void)total;
  assert_int_equal(truncate("x.bin", 1000), 0);
}

static void note_uncounted(void *context, uint64_t bytes, uint64_t total) {
  *(uint64_t *)context = total ? *(uint64_t *)context : bytes;
}

TEST(progress_is_reported_while_text_is_counted) {
  const char *settings = "input.file=x.csv;input.shape=-1,2;reduce.axis=1";
  gpuprim_result *result;
  uint64_t counted = 0;
  write_text("x.csv", "1\n2\n3\n4\n");
  gpuprim_run_options options = {sizeof options, .progress = note_uncounted, &counted};
  gpuprim_plan *plan = plan_of(format("input.type=f64;%s", settings));
  assert_ok(gpuprim_plan_run(plan, opened(settings), &options, &result));
  assert_string_equal(text_of(result, "sum"), "3.0 7.0");
  assert_int_equal(counted, 8);
  gpuprim_result_destroy(result);
}

TEST(a_file_cut_while_it_is_read_is_an_error_and_the_plan_lives_on) {
  const char *settings = "input.type=u64;input.file=x.bin;input.chunk=100K;count.where=x == 0";
  gpuprim_plan *plan = plan_of(settings);
  gpuprim_result *result;
  write_text("x.bin", "");
  assert_int_equal(truncate("x.bin", 64 << 20), 0);
  gpuprim_run_options options = {sizeof options, .progress = cut_file};
  assert_refused(gpuprim_plan_run(plan, opened(settings), &options, &result),
                 "x.bin: it was cut short while being read");
  assert_ok(gpuprim_plan_run(plan, opened(settings), NULL, &result));
  assert_string_equal(text_of(result, "count"), "125");
  gpuprim_result_destroy(result);
}
