// Blocks that take their last tiles on demand still read each element once, launch after launch.
#include "tests/support/backend.h"

TEST(every_element_is_read_once_for_any_number_of_rounds) {
  static const char *const works[] = {"reduce.ops=sum argmin argmax", "count.where=x > 0",
                                      "histogram.bins=64;histogram.range=auto"};
  enum { BLOCKS = 7, TILE = 96 * 4, ROUND = BLOCKS * TILE, MOST = 70 * ROUND };
  static const size_t counts[] = {ROUND - 1,     16 * ROUND - 1,         16 * ROUND,
                                  MOST,          17 * ROUND - TILE + 33, 32 * ROUND + TILE,
                                  49 * ROUND - 1};
  const void *data = random_elements(I32, MOST);
  EACH(work, works) {
    for (int cooperative = 0; cooperative < 2; cooperative++) {
      const char *settings =
          format("input.type=i32;%s;kernel.block_threads=96;kernel.items_per_thread=1;"
                 "kernel.max_blocks=%d;kernel.cooperative=%s",
                 *work, BLOCKS, cooperative ? "yes" : "no");
      gpuprim_plan *plan = plan_of(settings);
      EACH(count, counts) { verify(settings, data, *count, compute(plan, I32, data, *count, 0)); }
    }
  }
}

TEST(a_result_that_rounds_is_the_same_in_every_run) {
  need_kernels();
  enum { COUNT = 1 << 18 };
  static const struct {
    const char *settings, *field;
  } cases[] = {{"reduce.precision=fast", "sum"},
               {"reduce.ops=var", "var"},
               {"reduce.combine=a + b;reduce.identity=0", "combine"}};
  const void *data = random_elements(F64, COUNT);
  EACH(each, cases) {
    gpuprim_plan *plan = plan_of(
        format("input.type=f64;%s;kernel.block_threads=32;kernel.max_blocks=40", each->settings));
    const char *first = text_of(compute(plan, F64, data, COUNT, 0), each->field);
    for (int run = 0; run < 4; run++)
      assert_string_equal(text_of(compute(plan, F64, data, COUNT, 0), each->field), first);
  }
}
