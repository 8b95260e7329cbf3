// Whatever the type, length, alignment, settings and chunking, the answer is the reference's.
// GPUPRIM_TEST_SEED and GPUPRIM_TEST_CASES choose other cases, or more.
#include "tests/support/backend.h"

#include <math.h>

enum { RUNS_A_PLAN = 3, LONGEST_POWER = 17 };

static uint64_t below(uint64_t end) { return random_bits() % end; }
#define ONE_OF(...) ((const char *[]){__VA_ARGS__}[below(LENGTH(((const char *[]){__VA_ARGS__})))])

// Any magnitude up to 2^power is as likely as any other.
static size_t any_size(double power) { return (size_t)exp2(power * random_share()); }

static unsigned from_environment(const char *name, unsigned otherwise) {
  const char *text = getenv(name);
  return text ? (unsigned)strtoul(text, NULL, 10) : otherwise;
}

static const char *any_histogram(Type type, unsigned *channels) {
  *channels = below(2) ? 1 : 1 + (unsigned)below(4);
  const char *rule = ONE_OF("histogram.range=auto", "histogram.range=-3.7 11",
                            type_is_real(type) ? "histogram.range=0 1e30" : "");
  const char *bins = below(5) ? format("histogram.bins=%zu;%s", any_size(19), rule)
                              : "histogram.edges=-inf -2 0 0 0.5 9 300";
  return format("%s;histogram.channels=%u;%s;kernel.algorithm=%s", bins, *channels,
                ONE_OF("", "", "histogram.where=x != 3", "histogram.map=x % 7"),
                ONE_OF("atomic", "atomic", "sort"));
}

static const char *any_reduction(void) {
  static const char *const ops[] = {"sum", "mean",   "var",    "std",      "min",
                                    "max", "argmin", "argmax", "nan_count"};
  const char *chosen = ops[below(LENGTH(ops))];
  EACH(op, ops) {
    chosen = below(3) || strstr(chosen, *op) ? chosen : format("%s %s", chosen, *op);
  }
  return format(
      "reduce.ops=%s;reduce.nan=%s;%s;kernel.algorithm=%s", chosen,
      ONE_OF("omit", "omit", "propagate"),
      ONE_OF("", "", "reduce.where=abs(x) < 99", "reduce.map=x / 4 + 1", "reduce.precision=fast"),
      ONE_OF("single_pass", "multi_pass"));
}

static const char *any_count(void) {
  return format("count.where=%s;kernel.algorithm=%s", ONE_OF("x == 3", "x > 0", "x != x"),
                ONE_OF("tree", "block_atomic", "global_atomic"));
}

static const char *any_tuning(void) {
  if (below(4) == 0)
    return "";
  return format("kernel.block_threads=%zu;kernel.items_per_thread=%zu;kernel.max_blocks=%s;kernel."
                "cooperative=%s",
                32 * any_size(5.01), any_size(3.2), ONE_OF("auto", "1", "3", "8"),
                ONE_OF("no", "yes"));
}

static void *any_data(Type type, size_t count) {
  static const double rare[] = {NAN, INFINITY, -0.0, 1e-42};
  void *data = random_elements(type, count);
  uint64_t shape = below(4);
  for (size_t i = 0; shape && i < count; i++) {
    double value = shape == 1   ? 3
                   : shape == 2 ? floor(100 * (double)i / (double)count)
                                : 100 * pow(random_share(), 8);
    value = type_is_real(type) && below(count) == 0 ? rare[below(LENGTH(rare))] : value;
    set_bits_at(type, data, i, type_is_real(type) ? real_to_bits(type, value) : (uint64_t)value);
  }
  return data;
}

typedef gpuprim_status Step(gpuprim_plan *, const void *, uint64_t, void *);

static void feed_in_pieces(Step *step, gpuprim_plan *plan, const char *data, size_t count,
                           size_t size) {
  size_t done = 0;
  for (uint64_t left = 1 + below(4); left--;) {
    size_t piece = left ? below(count - done + 1) : count - done;
    assert_ok(step(plan, data + done * size, piece, NULL));
    done += piece;
  }
}

// A plan is used again, so that nothing may be left over from its last run.
static void check_settings(const char *settings, Type type, unsigned channels) {
  gpuprim_plan *plan = plan_of(settings);
  for (int run = 0; run < RUNS_A_PLAN; run++) {
    size_t count = (any_size(LONGEST_POWER + (getenv("GPUPRIM_TEST_BIG") ? 5 : 0)) - 1) / channels *
                   channels,
           size = type_size(type);
    const char *data = any_data(type, count), *copy = upload(data, count * size, below(130) * size);
    assert_ok(gpuprim_plan_reset(plan));
    feed_in_pieces(gpuprim_plan_survey, plan, copy, count, size);
    feed_in_pieces(gpuprim_plan_update, plan, copy, count, size);
    verify(settings, data, count, finish(plan));
  }
}

TEST(any_case_equals_the_reference) {
  random_seed(from_environment("GPUPRIM_TEST_SEED", 1));
  for (unsigned left =
           from_environment("GPUPRIM_TEST_CASES", getenv("GPUPRIM_TEST_BIG") ? 120 : 20);
       left--;) {
    Type type = (Type)below(TYPE_COUNT);
    unsigned channels = 1, kind = left % 5;
    const char *work = kind < 2   ? any_histogram(type, &channels)
                       : kind < 4 ? any_reduction()
                                  : any_count();
    check_settings(
        format("input.type=%s;input.chunk=16M;%s;%s", type_name(type), work, any_tuning()), type,
        channels);
  }
}
