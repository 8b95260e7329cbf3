#include "tools/bench/rows.h"

#define GIB (1 << 30)
// A row's name, settings, type, count and span, then its peer and targets.
#define ROW(shape, name, settings, type, count, span, ...)                                         \
  { name, settings, {type, count, span, shape}, __VA_ARGS__ }
#define THREE_SHAPES(...)                                                                          \
  ROW(UNIFORM, __VA_ARGS__), ROW(CONSTANT, __VA_ARGS__), ROW(SKEWED, __VA_ARGS__)

#define FAST "reduce.precision=fast"
#define ALL_OPS "reduce.ops=sum mean var std min max argmin argmax nan_count"
#define THREES "count.where=x == 3"

const char *const shape_names[SHAPE_COUNT] = {"uniform", "constant", "skewed", "spread"};

// clang-format off
const Row rows[] = {
  THREE_SHAPES("histogram u8, 256 bins", "histogram.bins=256", "u8", GIB, 256, cub_histogram, 0.95, 0),
  THREE_SHAPES("histogram u16, 1024 bins", "histogram.bins=1024", "u16", GIB / 2, 1024, cub_histogram, 0.95, 0),
  ROW(UNIFORM, "exact sum f32", "reduce", "f32", GIB / 4, 1, cub_sum, 0, 0.97),
  ROW(SPREAD, "exact sum f32", "reduce", "f32", GIB / 4, 1, cub_sum, 0, 0.93),
  ROW(UNIFORM, "exact sum f64", "reduce", "f64", GIB / 8, 1, cub_sum, 0, 0.8),
  ROW(SPREAD, "exact sum f64", "reduce", "f64", GIB / 8, 1, cub_sum, 0, 0),
  ROW(UNIFORM, "fast sum f32, 2^16", FAST, "f32", 1 << 16, 1, cub_sum, 0, 1.1),
  ROW(UNIFORM, "fast sum f32, 2^20", FAST, "f32", 1 << 20, 1, cub_sum, 0, 1.1),
  ROW(UNIFORM, "fast sum f32, 2^25", FAST, "f32", 1 << 25, 1, cub_sum, 0, 1.03),
  ROW(UNIFORM, "fast sum f32, 2^28", FAST, "f32", 1 << 28, 1, cub_sum, 0, 1),
  ROW(UNIFORM, "sum u8", "reduce", "u8", GIB, 256, cub_sum, 0.95, 0),
  ROW(UNIFORM, "all nine ops f32", ALL_OPS, "f32", GIB / 4, 1, NULL, 0.8, 0),
  ROW(UNIFORM, "count x == 3, i32, 2^23", THREES, "i32", 1 << 23, 10, cub_count_threes, 0, 1.1),
  ROW(UNIFORM, "count x == 3, i32, 2^28", THREES, "i32", 1 << 28, 10, cub_count_threes, 0, 1),
  {0},
};
// clang-format on
