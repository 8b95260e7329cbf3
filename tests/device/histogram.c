// Value = bin, against counts made here.
#include "tests/support/backend.h"

static gpuprim_plan *histogram(Type type, unsigned bins, const char *tuning) {
  return plan_of(format("input.type=%s;histogram.bins=%u;%s", type_name(type), bins, tuning));
}

// Mostly near the bins, with some from all over the type's range.
static void *sample(Type type, unsigned bins, size_t count) {
  void *data = allocate(count * type_size(type));
  for (size_t i = 0; i < count; i++)
    set_bits_at(type, data, i, i % 7 ? random_bits() % (bins + 18) - 9 : random_bits());
  return data;
}

static void check(const gpuprim_result *result, Type type, const void *data, size_t count) {
  gpuprim_field counts = field_of(result, "counts");
  uint64_t *wanted = allocate(counts.length * sizeof *wanted), below = 0, above = 0;
  for (size_t i = 0; i < count; i++) {
    Wide value = integer_at(type, data, i);
    ++*(value < 0 ? &below : value >= counts.length ? &above : &wanted[value]);
  }
  for (size_t bin = 0; bin < counts.length; bin++)
    assert_int_equal(((const uint64_t *)counts.values)[bin], wanted[bin]);
  assert_int_equal(*(const uint64_t *)field_of(result, "below").values, below);
  assert_int_equal(*(const uint64_t *)field_of(result, "above").values, above);
}

TEST(every_integer_type) {
  for (Type type = U8; type <= I64; type++) {
    const void *data = sample(type, 100, 150001);
    check(compute(histogram(type, 100, ""), type, data, 150001, 1), type, data, 150001);
  }
}

TEST(any_length_and_alignment) {
  static const size_t counts[] = {0, 1, 15, 16, 17, 127, 129, 1023, 1024, 1025, 4099, 20011};
  static const size_t offsets[] = {0, 1, 15, 16, 127};
  static const Type types[] = {U8, I64};
  EACH(type, types) {
    gpuprim_plan *plan = histogram(*type, 256, "kernel.block_threads=32;kernel.items_per_thread=2");
    const void *data = sample(*type, 256, 20011);
    EACH(count, counts) {
      EACH(offset, offsets) {
        check(compute(plan, *type, data, *count, *offset), *type, data, *count);
      }
    }
  }
}

TEST(any_tuning) {
  static const char *const tunings[] = {
      "kernel.block_threads=96;kernel.items_per_thread=5;kernel.cooperative=no",
      "kernel.block_threads=96;kernel.items_per_thread=5;kernel.cooperative=yes;kernel.max_blocks="
      "1000000",
      "kernel.block_threads=32;kernel.items_per_thread=1;kernel.max_blocks=1",
      "kernel.block_threads=1024;kernel.items_per_thread=32;kernel.cooperative=yes",
  };
  const void *data = sample(U16, 1024, 600001);
  EACH(tuning, tunings) {
    gpuprim_plan *plan = histogram(U16, 1024, *tuning);
    // Twice: the second run must not see the first.
    check(compute(plan, U16, data, 600001, 0), U16, data, 600001);
    check(compute(plan, U16, data, 70001, 3), U16, data, 70001);
  }
}

TEST(few_bins_and_many) {
  static const unsigned bin_counts[] = {1, 2, 33, 4096, 16000};
  EACH(bins, bin_counts) {
    const void *data = sample(I32, *bins, 90001);
    check(compute(histogram(I32, *bins, ""), I32, data, 90001, 0), I32, data, 90001);
  }
}

TEST(updates_add_up) {
  static const char *const launches[] = {"kernel.cooperative=no", "kernel.cooperative=yes"};
  const char *data = sample(U8, 256, 200000), *copy = upload(data, 200000, 0);
  EACH(launch, launches) {
    gpuprim_plan *plan = histogram(U8, 256, *launch);
    check(finish(plan), U8, data, 0);
    for (size_t done = 0, step = 0; done + step <= 200000; done += step, step = 7 * step + 3) {
      assert_ok(gpuprim_plan_update(plan, copy + done, step, NULL));
      check(finish(plan), U8, data, done + step);
    }
    assert_ok(gpuprim_plan_reset(plan));
    check(finish(plan), U8, data, 0);
  }
}

TEST(one_bin_past_32_bits) {
  need_big_sizes();
  const char *settings =
      "input.type=u8;input.generate=constant;input.value=1;input.count=4294967305;"
      "histogram.bins=2";
  assert_string_equal(text_of(run_verified(settings, 0), "counts"), "0 4294967305");
  assert_string_equal(
      text_of(run_verified(format("%s;kernel.max_blocks=1", settings), 1), "counts"),
      "0 4294967305");
}
