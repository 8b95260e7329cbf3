// Edges that are whole numbers too large for f64, and edges that are rounded as the config states.
#include "host/array/result.h"
#include "tests/support/backend.h"
#include "tests/support/shell.h"

#include <math.h>

#define T 1700000000000000000 // a time in nanoseconds
#define AT(end) "1700000000000000" #end

static const char *summary_of(const gpuprim_result *result) {
  return format("%s | %s | %s", text_of(result, "below"), text_of(result, "counts"),
                text_of(result, "above"));
}

// The device's copy, as the result's would be printed.
static const char *written_edges(gpuprim_plan *plan, size_t count) {
  void *outs[] = {(void *)upload(allocate(8 * count), 8 * count, 0),
                  (void *)upload(allocate(16 * count), 16 * count, 0)};
  assert_ok(
      gpuprim_plan_write_fields(plan, (const char *[]){"edges", "exact_edges"}, outs, 2, NULL));
  Result result = {
      .info.field_count = 1,
      .fields = {{sizeof(gpuprim_field), "edges", GPUPRIM_FIELD_F64, count,
                  .values = download(outs[0], 8 * count), .exact = download(outs[1], 16 * count)}}};
  return text_of(&result, "edges");
}

TEST(known_results) {
  static const uint64_t times[] = {T + 1, T + 50, T + 150, T + 199};
  static const uint64_t ends[] = {0, 1, UINT64_MAX - 1, UINT64_MAX},
                        same[] = {T + 1, T + 1, T + 1, T + 1};
  static const uint64_t thirds[] = {6148914691236517205, 6148914691236517206, 0, UINT64_MAX};
  static const uint64_t signs[] = {INT64_MIN, -1, 0, INT64_MAX};
  static const struct {
    Type type;
    const uint64_t *data;
    const char *settings, *summary, *edges;
  } cases[] = {
      {I64, times, "edges=" AT(000) " " AT(100) " " AT(200), "0 | 2 2 | 0",
       AT(000) " " AT(100) " " AT(200)},
      {I64, times, "edges=-inf " AT(050) " " AT(150), "0 | 1 2 | 1", "-inf " AT(050) " " AT(150)},
      {I64, times, "bins=2;histogram.range=" AT(000) " " AT(200), "0 | 2 2 | 0",
       AT(000) " " AT(100) " " AT(200)},
      {U64, times, "bins=2;histogram.range=" AT(002) " " AT(150), "1 | 1 1 | 1",
       AT(002) " " AT(076) " " AT(150)},
      {I64, times, "bins=2;histogram.range=auto", "0 | 2 2 | 0", AT(001) " " AT(100) " " AT(199)},
      {I64, times, "bins=2;histogram.range=auto;histogram.step_type=f64", "0 | 2 2 | 0",
       AT(001) " " AT(100) " " AT(199)},
      {I64, same, "bins=2;histogram.range=auto", "0 | 0 4 | 0", AT(000) " " AT(001) " " AT(002)},
      {I64, signs, "bins=2;histogram.range=auto", "0 | 2 2 | 0",
       "-9223372036854775808 0 9223372036854775807"},
      {U64, thirds, "bins=3;histogram.range=0 2^64", "0 | 2 1 1 | 0",
       "0 6148914691236517206 12297829382473034411 18446744073709551616"},
      // Edges beyond the samples' type.
      {U64, ends, "bins=2;histogram.range=-1 18446744073709551617", "0 | 2 2 | 0",
       "-1 9223372036854775808 18446744073709551617"},
      {U64, ends, "edges=1 18446744073709551615 18446744073709551617 2^65", "1 | 2 1 0 | 0",
       "1 18446744073709551615 18446744073709551617 36893488147419103232"},
      {U64, ends, "edges=-" AT(001) " -2 -1", "0 | 0 0 | 4", "-" AT(001) " -2 -1"},
  };
  EACH(known, cases) {
    const char *settings =
        format("input.type=%s;histogram.%s", type_name(known->type), known->settings);
    gpuprim_plan *plan = plan_of(settings);
    const gpuprim_result *result = compute(plan, known->type, known->data, 4, 0);
    assert_string_equal(summary_of(result), known->summary);
    assert_string_equal(text_of(result, "edges"), known->edges);
    assert_string_equal(written_edges(plan, field_of(result, "edges").length), known->edges);
  }
}

TEST(edges_that_f64_holds_stay_reals) {
  static const int64_t base = (int64_t)1 << 60;
  const int64_t data[] = {base - 1, base, base + 1023, base + 1024, base + 2048, base + 2049};
  for (Type type = U64; type <= I64; type++) {
    const gpuprim_result *result = compute_verified(
        "histogram.bins=2;histogram.range=2^60, 0x1000000000000800", type, data, 6, 0);
    assert_string_equal(summary_of(result), "1 | 2 2 | 1");
    assert_null(field_of(result, "edges").exact);
  }
}

// A sample's bin is its share of the range times the bins, rounded down.
TEST(on_and_beside_every_whole_edge) {
  enum { BINS = 1000, COUNT = 3 * (BINS + 1) };
  int64_t *data = allocate(COUNT * sizeof *data);
  for (int power = 2; power < 64; power += 3) {
    Wide width = (Wide)(random_bits() >> (64 - power)) + 1,
         low = -T - 1 - (Wide)(random_bits() >> 2);
    uint64_t *wanted = allocate(BINS * sizeof *wanted);
    for (size_t i = 0; i < COUNT; i++) {
      Wide distance = width * (Wide)(i / 3) / BINS + (Wide)(i % 3) - 1;
      data[i] = (int64_t)(low + distance);
      if (distance >= 0 && distance <= width)
        wanted[MIN(distance * BINS / width, BINS - 1)]++;
    }
    const char *settings = format("histogram.bins=%d;histogram.range=%s %s", BINS,
                                  numeral_of_whole(low).text, numeral_of_whole(low + width).text);
    assert_memory_equal(field_of(compute_verified(settings, I64, data, COUNT, 0), "counts").values,
                        wanted, BINS * sizeof *wanted);
  }
}

TEST(every_report_has_the_exact_edges) {
  write_text("job.ini", "[histogram]\nedges = " AT(000) ", " AT(100) ", " AT(200) "\n");
  write_text("x.csv", "time\n" AT(001) "\n" AT(050) "\n" AT(150) "\n" AT(199) "\n");
  const char *run = format("gpuprim-run job.ini x.csv --backend %s", backend_name());
  assert_contains(succeed(format("%s --json", run)),
                  "[2, 2], \"edges\": [" AT(000) ", " AT(100) ", " AT(200) "]");
  assert_contains(succeed(format("%s -o y.csv -o y.svg", run)),
                  AT(100) " " AT(200) "              2");
  assert_string_equal(read_text("y.csv"),
                      "low,high,count\n" AT(000) "," AT(100) ",2\n" AT(100) "," AT(200) ",2\n");
  assert_contains(read_text("y.svg"), ">" AT(100) "<");
}

static double rounded(Type type, double value) {
  return real_from_bits(type, real_to_bits(type, value));
}

// The edges as numpy.linspace works them out, with samples on and beside each.
static void check_rounding(Type type, Type steps, Type edges, unsigned bins, bool is_auto) {
  double low = rounded(type, rounded(steps, -3 * random_share())),
         high = rounded(type, rounded(steps, 0.5 + 4 * random_share()));
  double step = rounded(steps, rounded(steps, high - low) / bins);
  double *wanted = allocate((bins + 1) * sizeof *wanted),
         *values = allocate(3 * (bins + 1) * sizeof *values);
  for (unsigned i = 0; i <= bins; i++) {
    wanted[i] = rounded(edges, i < bins ? rounded(steps, low + rounded(steps, i * step)) : high);
    values[3 * i] = rounded(type, wanted[i]);
    values[3 * i + 1] = is_auto && i == 0 ? low : real_next(type, values[3 * i], false);
    values[3 * i + 2] = is_auto && i == bins ? high : real_next(type, values[3 * i], true);
  }
  const char *settings = format(
      "histogram.bins=%u;histogram.step_type=%s;histogram.edge_type=%s;histogram.range=%s", bins,
      type_name(steps), type_name(edges),
      is_auto ? "auto" : format("%s %s", numeral_of_real(low).text, numeral_of_real(high).text));
  const gpuprim_result *result = compute_verified(
      settings, type, elements_of(type, values, 3 * (bins + 1)), 3 * (bins + 1), 0);
  bool are_apart = true;
  for (unsigned i = 0; i < bins; i++)
    are_apart &= wanted[i] < wanted[i + 1];
  for (unsigned i = 0; are_apart && i <= bins; i++)
    assert_true(((const double *)field_of(result, "edges").values)[i] == wanted[i]);
}

TEST(edges_are_rounded_as_stated) {
  for (int round = 0; round < 20; round++) {
    check_rounding(F32, F64, F64, 1000, false);
    check_rounding(F32, F32, F32, 1000, true);
    check_rounding(F64, F32, F64, 1000, false);
    check_rounding(F16, F64, F16, 700, false);
    check_rounding(F16, F16, F16, 300, true);
    check_rounding(F16, F16, F16, 1000, true);
  }
  assert_string_equal(
      summary_of(compute_verified("histogram.edges=0 0.7 0.9;histogram.edge_type=f64", F32,
                                  (float[]){0.7F, 0.9F, 0.90000004F}, 3, 0)),
      "0 | 1 1 | 1");
}

TEST(a_stated_rounding_gives_way_where_edges_would_coincide) {
  const void *data = elements_of(F16, (double[]){0, 0.5, 0.75, 1}, 4);
  const gpuprim_result *result = compute_verified(
      "histogram.bins=4096;histogram.step_type=f16;histogram.edge_type=f16", F16, data, 4, 0);
  for (unsigned i = 0; i <= 4096; i++)
    assert_true(((const double *)field_of(result, "edges").values)[i] == i / 4096.0);
}
