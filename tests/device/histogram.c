// Value = bin, against counts made here.
#include "tests/support/backend.h"

#include <math.h>

static gpuprim_plan *histogram(Type type, unsigned bins, const char *tuning) {
  return plan_of(
      format("input.type=%s;input.chunk=2M;histogram.bins=%u;%s", type_name(type), bins, tuning));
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
  // Either side of what one block holds on Turing and Hopper, and of where splitting starts.
  static const unsigned bin_counts[] = {1,     2,     33,     4096,   15356,  15357,
                                        55292, 55293, 276472, 276473, 1 << 20};
  EACH(bins, bin_counts) {
    const void *data = sample(I32, *bins, 90001);
    check(compute(histogram(I32, *bins, ""), I32, data, 90001, 0), I32, data, 90001);
  }
}

// Constant, sequential and random tiles, and a last one that is not full.
TEST(both_algorithms_over_small_blocks) {
  static const struct {
    Type type;
    unsigned bins;
  } kinds[] = {{U8, 32}, {U8, 256}, {U16, 1024}};
  for (unsigned i = 0; i < 3 * 3 * 2 * 2; i++) {
    if (!is_sampled(i % 3 + i / 3 % 3 + i / 9))
      continue;
    Type type = kinds[i % 3].type;
    unsigned bins = kinds[i % 3].bins, threads = (unsigned[]){32, 96, 128}[i / 3 % 3],
             items = i / 9 % 2 ? 5 : 1;
    size_t tile = threads * items, count = 5 * tile + 7;
    void *data = allocate(count * type_size(type));
    for (size_t at = 0; at < count; at++)
      set_bits_at(type, data, at,
                  at < tile ? bins - 1 : (at < 2 * tile ? at : random_bits()) % bins);
    const char *tuning = format("kernel.algorithm=%s;kernel.block_threads=%u;kernel.items_per_"
                                "thread=%u;kernel.max_blocks=2",
                                i / 18 ? "sort" : "atomic", threads, items);
    check(compute(histogram(type, bins, tuning), type, data, count, 1), type, data, count);
  }
}

TEST(many_bins_on_any_data_and_tuning) {
  enum { COUNT = 120001 };
  static const struct {
    unsigned bins;
    const char *tuning;
  } cases[] = {
      {65536, ""},
      {65536, "kernel.max_blocks=1;kernel.cooperative=yes"},
      {65536, "kernel.max_blocks=7;kernel.cooperative=yes;kernel.block_threads=96"},
      {65536, "kernel.algorithm=sort;kernel.cooperative=yes"},
      {1000000, ""},
      {1000000,
       "kernel.block_threads=96;kernel.items_per_thread=5;kernel.max_blocks=3;input.chunk=100K"},
      {3000000, "kernel.cooperative=yes;kernel.max_blocks=5"}};
  uint32_t *data = allocate(COUNT * sizeof *data);
  EACH(known, cases) {
    gpuprim_plan *plan = histogram(U32, known->bins, known->tuning);
    for (int shape = 0; shape < 4; shape++) {
      for (size_t i = 0; i < COUNT; i++) {
        double shares[] = {random_share(), pow(random_share(), 8), (double)i / COUNT, 0.99};
        data[i] = (uint32_t)(shares[shape] * (known->bins + 9));
      }
      check(compute(plan, U32, data, COUNT, 1), U32, data, COUNT);
    }
    check(compute(plan, U32, data, 0, 0), U32, data, 0);
    check(compute(plan, U32, data, 1, 0), U32, data, 1);
  }
}

// The two halves of one word take so many of 96 keys: too few to get a copy for each lane,
// or enough. The upper half is full, or just short of it, when the lower begins to fill.
static void check_full_halves(gpuprim_plan *plan, size_t share) {
  static const size_t upper_counts[] = {32767, 32768, 65535, 65536};
  size_t count = 96 / share * (2 * 65536 + 9);
  uint16_t *data = allocate(count * sizeof *data);
  EACH(upper, upper_counts) {
    for (size_t i = 0, hot = 0; i < count; i++)
      data[i] = (uint16_t)(i % 96 >= share ? 9 + random_bits() % 19000 : 3 + (hot++ < *upper));
    check(compute(plan, U16, data, count, 0), U16, data, count);
  }
}

TEST(counters_of_16_bits_never_overflow) {
  static const unsigned bin_counts[] = {20000, 65536};
  EACH(bins, bin_counts) {
    gpuprim_plan *plan =
        histogram(U16, *bins, "kernel.max_blocks=1;kernel.block_threads=32;kernel.cooperative=yes");
    check_full_halves(plan, 8);
    check_full_halves(plan, 32);
    enum { FILLS_EACH_COPY = 33 << 16 };
    const uint16_t *zeros = allocate(FILLS_EACH_COPY * sizeof *zeros);
    check(compute(plan, U16, zeros, FILLS_EACH_COPY, 0), U16, zeros, FILLS_EACH_COPY);
  }
}

TEST(the_most_bins) {
  need_big_sizes();
  run_verified("input.type=f32;input.generate=random;input.count=20M;histogram.bins=2^26;histogram."
               "range=0,1",
               0);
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
  const char *settings = "input.type=u8;input.generate=constant;input.value=1;input.count="
                         "4294967305;input.chunk=5G;histogram.bins=2";
  assert_string_equal(text_of(run_unverified(settings), "counts"), "0 4294967305");
  assert_string_equal(text_of(run_unverified(format("%s;kernel.max_blocks=1", settings)), "counts"),
                      "0 4294967305");
}
