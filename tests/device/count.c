#include "tests/support/backend.h"

TEST(every_algorithm_and_launch) {
  enum { COUNT = 200003 };
  static const char *const algorithms[] = {"global_atomic", "block_atomic", "tree"};
  static const char *const launches[] = {"kernel.cooperative=no",
                                         "kernel.cooperative=yes;kernel.block_threads=96"};
  int32_t *digits = allocate(COUNT * sizeof *digits);
  int threes = 0;
  for (size_t i = 0; i < COUNT; i++)
    threes += (digits[i] = (int32_t)(random_bits() % 10)) == 3;
  EACH(algorithm, algorithms) {
    EACH(launch, launches) {
      gpuprim_plan *plan = plan_of(
          format("input.type=i32;count.where=x == 3;kernel.algorithm=%s;%s", *algorithm, *launch));
      assert_string_equal(text_of(compute(plan, I32, digits, COUNT, 1), "count"),
                          format("%d", threes));
      assert_ok(gpuprim_plan_update(plan, upload(digits, COUNT * sizeof *digits, 0), COUNT, NULL));
      assert_string_equal(text_of(finish(plan), "count"), format("%d", 2 * threes));
      assert_string_equal(text_of(compute(plan, I32, digits, 0, 0), "count"), "0");
      assert_string_equal(text_of(compute(plan, I32, (int32_t[]){3}, 1, 3), "count"), "1");
    }
  }
}

// The 8-bit reals round 17 down to 16; the coarser also rounds 9 down to 8, and 18 down to 16.
TEST(every_type) {
  double values[1001];
  for (size_t i = 0; i < LENGTH(values); i++)
    values[i] = (double)(i % 100);
  for (Type type = 0; type < TYPE_COUNT; type++) {
    const void *data = elements_of(type, values, LENGTH(values));
    assert_string_equal(
        text_of(compute_verified("count.where=10 <= x < 17", type, data, LENGTH(values), 1),
                "count"),
        type == BOOL     ? "0"
        : type == F8E4M3 ? "80"
        : type == F8E5M2 ? "90"
                         : "70");
  }
}

TEST(past_32_bits) {
  need_big_sizes();
  const char *settings = "input.type=u8;input.generate=constant;input.value=3;input.count="
                         "4294967305;input.chunk=5G;count.where=x == 3";
  assert_string_equal(text_of(run_unverified(settings), "count"), "4294967305");
}
