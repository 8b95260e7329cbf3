// The histogram's shortcuts for 16-bit elements: the product, and the table of keys. One block gets
// every value, and enough of them to take a shortcut.
#include "tests/support/backend.h"

enum { COUNT = (3 << 16) + 5, BINS = 40 };

static const uint16_t *every_value(void) {
  uint16_t *data = allocate(COUNT * sizeof *data);
  for (size_t i = 0; i < COUNT; i++)
    data[i] = (uint16_t)(i * 40503);
  return data;
}

static void check(Type type, const char *settings) {
  compute_verified(format("kernel.max_blocks=1;kernel.items_per_thread=1;%s", settings), type,
                   every_value(), COUNT, 1);
}

// The product is right for some of these ranges, and wrong for a value or two of others.
static void check_ranges(Type type, const char *more, double scale) {
  static const double ranges[][2] = {{-4, 4},     {0, 1},       {0, 40},     {-0.1, 0.3},
                                     {-1.2, 6.8}, {0.7, 12.7},  {-9, -1e-3}, {-1e-7, 9e-7},
                                     {-6, 2},     {1e-30, 1e-3}};
  EACH(range, ranges) {
    check(type, format("histogram.bins=%d;histogram.range=%.17g,%.17g%s", BINS, (*range)[0] * scale,
                       (*range)[1] * scale, more));
  }
}

TEST(even_bins) {
  need_kernels();
  check_ranges(BF16, "", 1);
  check_ranges(BF16, "", 3e37);
  check_ranges(BF16, "", 1e-39);
  check_ranges(F16, ";histogram.where=x != 0.5", 1);
  check_ranges(U16, "", 1000);
  check_ranges(I16, "", 1e4 / 3);
  check(F16, format("histogram.bins=%d;histogram.edge_type=f16;histogram.range=-3,7.1", BINS));
  check(I16, format("histogram.bins=%d;histogram.range=auto", BINS));
  check(BF16, "histogram.edges=-3 -2 -1 0 1 2");
}

TEST(even_bins_of_logarithms) {
  need_kernels();
  check_ranges(BF16, ";histogram.map=log10(x)", 1);
  check_ranges(BF16, ";histogram.map=log10(x)", 10);
  check_ranges(F16, ";histogram.map=log2(abs(x))", 5);
  check(BF16, "histogram.bins=50;histogram.range=-9,9;histogram.map=log10(x);"
              "histogram.where=x != 0.5 and x < 1e6");
}

TEST(every_value_finds_its_key_in_a_table) {
  need_kernels();
  check(BF16, "histogram.bins=50;histogram.range=-9,9;histogram.map=log10(x);"
              "histogram.where=x != 0.5 and exp(x) < 1e6");
  check(I16, "histogram.edges=-30000 -2.5 0 1 7 32767");
  check(U16, "histogram.bins=1000;histogram.range=0,5000;histogram.map=x / 3 + 1;"
             "histogram.where=x % 7 != 0");
}
