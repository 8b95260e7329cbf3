// The library inside another program: its graphs, its context, and its memory.
#include "runtime/device.h"
#include "tests/support/backend.h"
#include "tests/support/reading.h"

#include <dlfcn.h>
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

// For calls that the library does not make. The headers' macros give the right symbol.
#define QUOTED(name) #name
#define CALL(name, ...)                                                                            \
  assert_int_equal(                                                                                \
      ((__typeof__(&(name)))dlsym(dlopen("libcuda.so.1", RTLD_NOW), QUOTED(name)))(__VA_ARGS__),   \
      CUDA_SUCCESS)

enum { COUNT = 100000 };

static CUstream begin_capture(void) {
  CUstream stream;
  assert_ok(device_enter(backend()));
  assert_ok(CUDA(StreamCreate, &stream, CU_STREAM_NON_BLOCKING));
  CALL(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  return stream;
}

static CUgraphExec end_capture(CUstream stream) {
  CUgraph graph;
  CUgraphExec replay;
  CALL(cuStreamEndCapture, stream, &graph);
  CALL(cuGraphInstantiateWithFlags, &replay, graph, 0);
  CALL(cuGraphDestroy, graph);
  return replay;
}

// Each replay reads what the buffer then holds. Gives the first word of the field.
static uint64_t replay_on(CUgraphExec replay, CUstream stream, const char *data, uint8_t value,
                          const void *out) {
  assert_ok(CUDA(MemsetD8Async, device_address(data), value, COUNT, stream));
  CALL(cuGraphLaunch, replay, stream);
  assert_ok(CUDA(StreamSynchronize, stream));
  return *(uint64_t *)download(out, sizeof(uint64_t));
}

static void drop_graph(CUgraphExec replay, CUstream stream) {
  CALL(cuGraphExecDestroy, replay);
  assert_ok(device_leave(backend(), CUDA(StreamDestroy, stream)));
}

static void check_replays(const char *settings, const char *name, uint64_t sevens, uint64_t nines) {
  gpuprim_plan *plan = plan_of(format("input.type=u8;%s", settings));
  const char *data = upload(allocate(COUNT), COUNT, 1);
  void *out = (void *)upload(allocate(16), 16, 0);
  CUstream stream = begin_capture();
  assert_ok(gpuprim_plan_compute(plan, data, COUNT, &name, &out, 1, stream));
  CUgraphExec replay = end_capture(stream);
  for (int i = 0; i < 4; i++)
    assert_int_equal(replay_on(replay, stream, data, i % 2 ? 9 : 7, out), i % 2 ? nines : sevens);
  drop_graph(replay, stream);
}

// Three launches add 7s, 9s and 8s. Gives the first word of the field.
static uint64_t after_three_launches(gpuprim_plan *plan, const char *name) {
  const char *data = reserve(COUNT);
  void *out = reserve(4096);
  uint64_t words[2];
  CUstream stream = begin_capture();
  assert_ok(gpuprim_plan_update(plan, data, COUNT, stream));
  CUgraphExec replay = end_capture(stream);
  for (int round = 0; round < 2; round++) {
    for (int i = 0; i < 3; i++)
      replay_on(replay, stream, data, (uint8_t)(7 + 2 * i % 3), data);
    assert_ok(gpuprim_plan_write_fields(plan, &name, &out, 1, stream));
    assert_ok(gpuprim_plan_reset_on(plan, stream));
    assert_ok(CUDA(StreamSynchronize, stream));
    words[round] = *(uint64_t *)download(out, sizeof(uint64_t));
  }
  drop_graph(replay, stream);
  assert_int_equal(words[0], words[1]);
  return *words;
}

TEST(launches_of_a_captured_update_add_up) {
  need_kernels();
  const struct {
    const char *settings, *name;
    uint64_t word;
  } cases[] = {
      {"reduce.ops=mean", "mean", real_to_bits(F64, 8)},
      {"reduce.ops=min,count", "count", (uint64_t)3 * COUNT},
      {"reduce.ops=min", "min", 7},
      {"count.where=x > 7", "count", (uint64_t)2 * COUNT},
      {"histogram.bins=2;histogram.range=0, 18", "counts", (uint64_t)2 * COUNT},
      {"reduce.ops=mean;reduce.by=x % 2 == 0;reduce.groups=2", "mean", real_to_bits(F64, 8)}};
  EACH(known, cases) {
    assert_int_equal(
        after_three_launches(
            plan_of(format("input.type=u8;kernel.replays=yes;%s", known->settings)), known->name),
        known->word);
  }
}

TEST(an_update_that_depends_on_its_position_is_captured_only_with_its_reset) {
  need_kernels();
  gpuprim_plan *plan = plan_of("input.type=u8;kernel.replays=yes;reduce.ops=argmax");
  const char *data = reserve(COUNT), *name = "argmax";
  void *out = reserve(8);
  assert_ok(gpuprim_plan_reset_on(plan, NULL));
  CUstream stream = begin_capture();
  assert_refused(gpuprim_plan_update(plan, data, COUNT, stream),
                 "reset the plan inside the capture");
  assert_ok(gpuprim_plan_reset_on(plan, stream));
  assert_ok(gpuprim_plan_update(plan, data, COUNT, stream));
  assert_ok(gpuprim_plan_write_fields(plan, &name, &out, 1, stream));
  CUgraphExec replay = end_capture(stream);
  assert_int_equal(replay_on(replay, stream, data, 5, out), 0);
  drop_graph(replay, stream);
}

TEST(a_call_is_captured_and_replayed) {
  need_kernels();
  check_replays("histogram.bins=2;histogram.range=6, 10", "counts", COUNT, 0);
  check_replays("histogram.bins=2;histogram.range=6, 10;kernel.cooperative=yes", "counts", COUNT,
                0);
  check_replays("histogram.bins=1;histogram.range=auto;histogram.where=x > 8", "counts", 0, COUNT);
  check_replays("reduce", "sum", 7UL * COUNT, 9UL * COUNT);
  check_replays("reduce.ops=max;kernel.algorithm=multi_pass", "max", 7, 9);
  check_replays("count.where=x == 9", "count", 0, COUNT);
  check_replays("reduce.quantiles=0.5;reduce.method=lower;kernel.algorithm=single_pass",
                "quantiles", 7, 9);
  check_replays("reduce.quantiles=0.5;reduce.method=lower", "quantiles", 7, 9);
  check_replays("topk.k=1", "values", 7, 9);
  check_replays("select.where=x == 9;select.keep=values", "count", 0, COUNT);
}

// The one has a table, and the other scratch.
TEST(a_graph_keeps_its_numbers_and_its_memory) {
  need_kernels();
  static const char *const jobs[][3] = {
      {"histogram.edges=0, 1000", "histogram.edges", "1000, 9000"},
      {"histogram.bins=2^19;histogram.range=0, 2^19", "histogram.range", "1000, 9000"}};
  const char *data = upload(allocate(COUNT), COUNT, 0), *name = "counts";
  void *out = (void *)upload(allocate(8 << 19), 8 << 19, 0);
  EACH(job, jobs) {
    gpuprim_plan *plan;
    assert_ok(gpuprim_plan_create(&plan, config_of(format("input.type=u16;%s", (*job)[0])),
                                  backend(), NULL));
    CUstream stream = begin_capture();
    assert_ok(gpuprim_plan_compute(plan, data, 999, &name, &out, 1, stream));
    CUgraphExec replay = end_capture(stream);
    assert_ok(gpuprim_plan_set(plan, (*job)[1], (*job)[2]));
    assert_ok(gpuprim_plan_compute(plan, data, COUNT / 2, &name, &out, 1, stream));
    assert_ok(gpuprim_plan_destroy(plan));
    assert_int_equal(replay_on(replay, stream, data, 0, out), 999);
    drop_graph(replay, stream);
  }
}

TEST(the_current_context_is_left_as_it_was) {
  need_real_gpu();
  CUcontext current;
  assert_string_equal(
      text_of(run_verified("input.type=u8;input.generate=sequential;input.count=5;reduce", 0),
              "sum"),
      "10");
  CALL(cuCtxGetCurrent, &current);
  assert_null(current);
}

// Weak, so that it is NULL without AddressSanitizer, under which mallinfo2 sees nothing.
__attribute__((weak)) size_t __sanitizer_get_current_allocated_bytes(void);

typedef struct {
  size_t host_used, device_free;
} Memory;

// mallinfo2 takes the chunks in a thread's cache to be in use. A full cache always has the same.
static void fill_malloc_cache(void) {
  for (size_t size = 24; size <= 1032; size += 16) {
    void *volatile chunks[8];
    EACH(chunk, chunks) { *chunk = malloc(size); }
    EACH(chunk, chunks) { free(*chunk); }
  }
}

static Memory memory_in_use(void) {
  fill_malloc_cache();
  struct mallinfo2 heap = mallinfo2();
  Memory memory = {__sanitizer_get_current_allocated_bytes
                       ? __sanitizer_get_current_allocated_bytes()
                       : heap.uordblks + heap.hblkhd,
                   0};
  if (backend()) {
    assert_ok(device_enter(backend()));
    CALL(cuMemGetInfo, &memory.device_free, &(size_t){0});
    assert_ok(device_leave(backend(), OK));
  }
  return memory;
}

static void run_often(const gpuprim_config *config, int count) {
  for (int i = 0; i < count; i++) {
    gpuprim_input *input;
    gpuprim_plan *plan;
    gpuprim_result *result;
    assert_ok(gpuprim_input_open(&input, config, NULL, 0));
    assert_ok(gpuprim_plan_create(&plan, config, backend(), input));
    assert_ok(gpuprim_plan_run(plan, input, NULL, &result));
    gpuprim_result_destroy(result);
    assert_ok(gpuprim_plan_destroy(plan));
    gpuprim_input_close(input);
  }
}

TEST(plans_and_runs_leak_nothing) {
  static const char *const jobs[] = {
      "input.file=x.csv;histogram.edges=0, 1, 1700000000000000001;histogram.where=x > "
      "0;define.UNUSED=1",
      "input.file=x.csv;reduce.ops=sum std argmax",
      "input.type=u8;input.generate=random;input.count=9;count.where=x > 3",
      "sobol.points=4;sobol.dimensions=3;sobol.distribution=brownian",
      "integrate.f=x[0];integrate.dimensions=200;integrate.points=1;integrate.replicates=2;kernel."
      "max_blocks=1"};
  write_text("x.csv", "a,1\nb,1700000000000000003\n");
  // A real GPU counts its memory in blocks of 2 MiB, so only the stand-in shows a small leak.
  int count = backend() && !getenv("STANDIN_DEVICE") ? 200 : 30;
  EACH(job, jobs) {
    const gpuprim_config *config = config_of(format("%s;kernel.block_threads=32", *job));
    // Allocators grow their caches now and then, and each thread has its own. A leak takes 24 bytes
    // or more in every run.
    Memory before, after;
    int tries = 0;
    do {
      assert_in_range(++tries, 1, 30);
      before = memory_in_use();
      run_often(config, count);
      after = memory_in_use();
    } while (after.host_used > before.host_used + 8 * (size_t)count ||
             after.device_free != before.device_free);
    assert_int_not_equal(after.host_used, 0);
  }
}

TEST(plans_share_their_scratch) {
  need_kernels();
  enum { PLANS = 5, STATE_BYTES = 10 << 20 };
  size_t count = getenv("STANDIN_DEVICE") ? 1 << 16 : 1 << 27;
  const char *data = upload(allocate(2 * count), 2 * count, 0);
  size_t before = 0, scratch = 0;
  for (int i = 0; i <= PLANS; i++) {
    gpuprim_plan *plan = plan_of(format(
        "input.type=u16;input.count=%zu;histogram.bins=2^20;histogram.range=0, %d", count, i + 1));
    size_t without_scratch = memory_in_use().device_free;
    assert_ok(gpuprim_plan_update(plan, data, count, NULL));
    assert_int_equal(*(const uint64_t *)field_of(finish(plan), "counts").values, count);
    size_t now = memory_in_use().device_free;
    scratch = gpuprim_plan_workspace_bytes(plan);
    // Only the first takes any.
    assert_int_equal(without_scratch - now >= scratch, i == 0);
    before = i ? before : now;
  }
  assert_true(scratch >= 2 * count);
  assert_true(before - memory_in_use().device_free < (size_t)2 * PLANS * STATE_BYTES);
}

TEST(a_full_device_is_an_error_that_passes) {
  need_real_gpu();
  const char *settings =
      "input.type=u8;input.generate=constant;input.value=1;input.count=100M;count.where=x";
  gpuprim_plan *plan = plan_of(settings), *large;
  gpuprim_input *input = opened(settings);
  gpuprim_result *result;
  void *hoard[64];
  size_t count = 0;
  assert_ok(device_enter(backend()));
  for (size_t bytes = (size_t)1 << 40; bytes >= 16 << 20; bytes /= 2)
    count += memory_allocate(backend(), bytes, &hoard[count]) == OK;
  assert_int_equal(gpuprim_plan_run(plan, input, NULL, &result), GPUPRIM_FAILED);
  assert_contains(gpuprim_error_message(), "out of memory");
  assert_int_equal(
      gpuprim_plan_create(&large, config_of("input.type=u32;histogram.bins=2^26"), backend(), NULL),
      GPUPRIM_FAILED);
  assert_contains(gpuprim_error_message(), "out of memory");
  while (count)
    assert_ok(memory_free(backend(), hoard[--count], OK));
  assert_ok(device_leave(backend(), OK));
  assert_ok(gpuprim_plan_run(plan, input, NULL, &result));
  assert_string_equal(text_of(result, "count"), "104857600");
  gpuprim_result_destroy(result);
}

TEST(a_forked_child_is_refused_the_gpu) {
  need_kernels();
  gpuprim_plan *plan = plan_of("input.type=u8;count.where=x > 7");
  const char *data = reserve(1);
  pid_t child = fork();
  if (!child)
    _exit(gpuprim_plan_update(plan, data, 1, NULL) == GPUPRIM_NO_GPU &&
                  strstr(gpuprim_error_message(), "forked") &&
                  gpuprim_device_count(&(int){0}) == GPUPRIM_NO_GPU
              ? 0
              : 1);
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
}
