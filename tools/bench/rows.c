#include "tools/bench/rows.h"

#define GIB (1 << 30)
// A row's name, settings, type, count and span, then its peer and targets.
#define ROW(...) EXPANDED_ROW(__VA_ARGS__)
#define EXPANDED_ROW(shape, name, settings, type, count, span, ...)                                \
  { name, settings, .data = {type, count, span, shape}, __VA_ARGS__ }
#define THREE_SHAPES(...)                                                                          \
  ROW(UNIFORM, __VA_ARGS__), ROW(CONSTANT, __VA_ARGS__), ROW(SKEWED, __VA_ARGS__)

#define HARD_SHAPES(...)                                                                           \
  ROW(SORTED, __VA_ARGS__), ROW(ONE_BANK, __VA_ARGS__), ROW(ON_EDGES, __VA_ARGS__)
#define REALS(bins)                                                                                \
  "histogram f32, " #bins " bins", "histogram.bins=" #bins ";histogram.range=0," #bins, "f32",     \
      GIB / 4, bins
#define WORDS "histogram u16, 65536 bins", "histogram.bins=65536", "u16", GIB / 2, 65536
#define SORT                                                                                       \
  "histogram.bins=256;kernel.algorithm=sort;kernel.block_threads=256;kernel.items_per_thread=16"
// The shape is that of x. y is normal, and of f32 unless both are of bf16.
#define PAIR(shape, name, settings, type, other, span, computed, ...)                              \
  {                                                                                                \
    name, settings ";input.y.type=" other,                                                         \
        {type, GIB / (sizeof(other) == sizeof "f32" ? 4 : 2), span, shape, other, NORMAL},         \
        __VA_ARGS__, .kind = INPUTS, .fields = computed                                            \
  }
#define COMPARE                                                                                    \
  "reduce;fields.worst=max(abs(x - y));fields.cosine=sum(f64(x) * y) / (norm(x) * norm(y))"
#define WEIGHTED(shape, bins, ...)                                                                 \
  PAIR(shape, "exact weighted histogram f32, " #bins " bins",                                      \
       "histogram.weights=y;histogram.bins=" #bins ";histogram.range=0," #bins, "f32", "f32",      \
       bins, "counts sums", __VA_ARGS__)
#define KEYED(shape, keys, ...)                                                                    \
  PAIR(shape, "exact sums f32 by " #keys " i32 keys",                                              \
       "reduce.by=x;reduce.map=y;reduce.groups=" #keys, "i32", "f32", keys, "sum", __VA_ARGS__)
#define FIVE_SHAPES(row, size, ...)                                                                \
  row(UNIFORM, size, sums_by_global_atomics, __VA_ARGS__), row(SKEWED, size, NULL, __VA_ARGS__),   \
      row(ZIPF, size, NULL, __VA_ARGS__), row(CONSTANT, size, NULL, __VA_ARGS__),                  \
      row(SORTED, size, NULL, __VA_ARGS__)
#define PLANE(shape, bins, ...)                                                                    \
  PAIR(shape, "histogram f32, " #bins " x " #bins " bins",                                         \
       "histogram;dimension.x.bins=" #bins ";dimension.x.range=0," #bins                           \
       ";dimension.y.bins=" #bins ";dimension.y.range=-4,4",                                       \
       "f32", "f32", bins, "counts", __VA_ARGS__)
#define SEGMENTS(exponent, ...)                                                                    \
  ROW(NORMAL, "exact sums f32 by offsets, power " #exponent, "reduce.offsets=o", "f32", GIB / 4,   \
      1, cub_segment_sums, __VA_ARGS__, .kind = INPUTS, .fields = "sum", .power = (exponent))
#define SCAN(name, settings, type, count, columns, ...)                                            \
  ROW(NORMAL, "scan " name, "scan" settings, type, count, 1, __VA_ARGS__, .kind = ARRAYS,          \
      .width = (columns))
#define SELECT(name, settings, type, count, above, ...)                                            \
  ROW(NORMAL, "select " name, "select.where=x > " #above settings, type, count, 1, __VA_ARGS__,    \
      .kind = ARRAYS, .threshold = (above))
#define SOBOL(name, points, dimensions, more, ...)                                                 \
  ROW(UNIFORM, "Sobol f32, " #points " x " #dimensions name,                                       \
      "sobol.points=" #points ";sobol.dimensions=" #dimensions more, "f32",                        \
      (points) * (dimensions), dimensions, __VA_ARGS__, .kind = WRITES)
#define INTEGRAL(name, scramble, f, ...)                                                           \
  ROW(UNIFORM, "integrate " name ", f32, 2^23 x 32, " scramble,                                    \
      "integrate.type=f32;integrate.dimensions=32;integrate.points=2^19;integrate."                \
      "scramble=" scramble ";integrate.f=" f,                                                      \
      "f32", GIB / 4, 32, __VA_ARGS__, .kind = INTEGRATES)
#define PRODUCT "prod(0.9 + 0.2 * x[i])"
#define ASIAN                                                                                      \
  "exp(-0.05) * max(sum(100 * exp(0.03 * (i + 1) / d + 0.2 * x[i])) / d - 100, "                   \
  "0);integrate.distribution=brownian"
// The same points for a price, its delta and a lookback.
#define THREE_OPTIONS                                                                              \
  ROW(UNIFORM, "integrate three options, f32, 2^23 x 32, lms",                                     \
      "integrate.type=f32;integrate.dimensions=32;integrate.points=2^19;integrate.scramble=lms;"   \
      "integrate.distribution=brownian;"                                                           \
      "define.STEP=0.03 * (i + 1) / d + 0.2 * x[i];define.MEAN=sum(100 * exp(STEP)) / d;"          \
      "fields.price=max(MEAN - 100, 0);fields.delta=(MEAN > 100) * MEAN / "                        \
      "100;fields.lookback=100 * exp(max(STEP)) - 100",                                            \
      "f32", GIB / 4, 32, NULL, 0, 0, .kind = INTEGRATES)
#define LISTED(shape, type, size, bins, target)                                                    \
  ROW(shape, "histogram " type ", " #bins " uneven bins", "histogram", type, GIB / (size),         \
      1 << 20, NULL, target, .listed_bins = (bins))
#define LINSPACE(bins, target)                                                                     \
  ROW(UNIFORM, "histogram f32, " #bins " listed even bins", "histogram", "f32", GIB / 4, bins,     \
      NULL, target, .listed_bins = (bins), .is_even = true)
#define LOGARITHMS(shape, type, size)                                                              \
  ROW(shape, "histogram of log10(x), " type,                                                       \
      "histogram.map=log10(x);histogram.bins=256;histogram.range=-6,2", type, GIB / (size), 100,   \
      NULL, 0.75)
#define MAPPED(shape, map, target)                                                                 \
  ROW(shape, "exact sum of " map ", f32", "reduce.map=" map, "f32", GIB / 4, 4, NULL, target)
#define CHECKPOINT "reduce.ops=min max mean std nan_count;reduce.nan=omit"
#define FAST "reduce.precision=fast"
#define ALL_OPS "reduce.ops=sum mean var std min max argmin argmax nan_count"
#define THREES "count.where=x == 3"
#define GROUPS(shape, name, ops, settings, type, size, width, ...)                                 \
  ROW(shape, name, "reduce.ops=" ops ";reduce." settings, type, GIB / (size) / (width) * (width),  \
      width, __VA_ARGS__, .kind = MATRIX, .fields = ops)
#define ABSMAX(name, settings, target)                                                             \
  GROUPS(NORMAL, "absmax bf16, " name, "absmax", settings, "bf16", 2, 16384, NULL, target)
#define ROW_SUMS(shape, width, target)                                                             \
  GROUPS(shape, "exact sums f32, rows of " #width, "sum", "axis=1", "f32", 4, width, cub_row_sums, \
         target)
#define COLUMN_SUMS(shape, width, target)                                                          \
  GROUPS(shape, "exact sums f32, " #width " columns", "sum", "axis=0", "f32", 4, width, NULL,      \
         target)
#define MOMENTS(name, axis)                                                                        \
  GROUPS(NORMAL, "mean std min max bf16, " name, "mean std min max", axis, "bf16", 2, 16384, NULL, \
         0.7)
#define QUANTILES(shape, name, fractions, type, size, ...)                                         \
  ROW(shape, name, "reduce.quantiles=" fractions, type, GIB / (size), 1, __VA_ARGS__,              \
      .kind = MATRIX, .fields = "quantiles", .width = GIB / (size))
#define MEDIAN(shape, ...) QUANTILES(shape, "median f32", "0.5", "f32", 4, __VA_ARGS__)
#define QUARTILES(shape, ...)                                                                      \
  QUANTILES(shape, "three quantiles f32", "0.25,0.5,0.75", "f32", 4, __VA_ARGS__)
#define MEDIANS(name, axis, type, size, width, target)                                             \
  GROUPS(NORMAL, "median " type ", " name, "median", "axis=" #axis, type, size, width, NULL, target)
#define TOP(shape, name, length, more, type, count, row, ...)                                      \
  ROW(shape, "top " #length " " type name, "topk.k=" #length more, type, count, 1, __VA_ARGS__,    \
      .kind = MATRIX, .fields = "values positions", .width = (row), .k = (length))
#define TOP_OF_ALL(shape, length, ...)                                                             \
  TOP(shape, "", length, "", "f32", GIB / 4, GIB / 4, __VA_ARGS__)
#define TOP_OF_ROWS(length, type, rows, row, target)                                               \
  TOP(NORMAL, ", " #rows " rows of " #row, length, ";topk.axis=1", type, (rows) * (row), row,      \
      NULL, target)
// The elements of 37 layers.
#define LAYERS(width) (37 * (12 * (width) + 13) * (width))

const char *const shape_names[SHAPE_COUNT] = {
    "uniform", "constant", "skewed",     "Zipf",     "sorted",     "one bank", "on edges",
    "spread",  "normal",   "cancelling", "reversed", "two-valued", "crowded",  "misleading"};

// clang-format off
const Row rows[] = {
  THREE_SHAPES("histogram u8, 256 bins", "histogram.bins=256", "u8", GIB, 256, cub_histogram, 0.97, 0),
  THREE_SHAPES("histogram u16, 1024 bins", "histogram.bins=1024", "u16", GIB / 2, 1024, cub_histogram, 0.95, 0),
  THREE_SHAPES(REALS(256), cub_histogram, 0.93, 0),
  HARD_SHAPES(REALS(256), NULL),
  ROW(UNIFORM, "histogram u16, 256 bins over a range", "histogram.bins=256;histogram.range=0,65536", "u16", GIB / 2, 65536, cub_histogram),
  ROW(NORMAL, "histogram bf16, 256 bins", "histogram.bins=256;histogram.range=-4,4", "bf16", GIB / 2, 1, NULL),
  THREE_SHAPES(REALS(4096), cub_histogram, 0.9, 0),
  HARD_SHAPES(REALS(4096), NULL),
  THREE_SHAPES(REALS(32768), cub_histogram, 0.85, 0),
  HARD_SHAPES(REALS(32768), NULL),
  ROW(UNIFORM, WORDS, cub_histogram, 0, 15),
  ROW(SKEWED, WORDS, cub_histogram, 0.75, 11),
  ROW(CONSTANT, WORDS, NULL), ROW(SORTED, WORDS, NULL), ROW(ONE_BANK, WORDS, NULL),
  ROW(UNIFORM, REALS(1048576), cub_histogram, 0.45, 14),
  ROW(CONSTANT, REALS(1048576), .as_fast_as_uniform = true),
  ROW(SKEWED, REALS(1048576), .as_fast_as_uniform = true),
  HARD_SHAPES(REALS(1048576), NULL),
  ROW(UNIFORM, REALS(67108864), NULL), ROW(CONSTANT, REALS(67108864), NULL),
  THREE_SHAPES("histogram u8, 256 bins, sort", SORT, "u8", GIB, 256, cub_histogram_by_sort, 0, 1),
  ROW(UNIFORM, "exact sum f32", "reduce", "f32", GIB / 4, 1, cub_sum, 0, 1),
  ROW(SPREAD, "exact sum f32", "reduce", "f32", GIB / 4, 1, cub_sum, 0, 0.93),
  ROW(UNIFORM, "exact sum f64", "reduce", "f64", GIB / 8, 1, cub_sum, 0, 0.8),
  ROW(SPREAD, "exact sum f64", "reduce", "f64", GIB / 8, 1, cub_sum, 0, 0),
  ROW(UNIFORM, "fast sum f32, 2^16", FAST, "f32", 1 << 16, 1, cub_sum, 0, 1.1),
  ROW(UNIFORM, "fast sum f32, 2^20", FAST, "f32", 1 << 20, 1, cub_sum, 0, 1.1),
  ROW(UNIFORM, "fast sum f32, 2^25", FAST, "f32", 1 << 25, 1, cub_sum, 0, 1.03),
  ROW(UNIFORM, "fast sum f32, 2^28", FAST, "f32", 1 << 28, 1, cub_sum, 0, 1),
  ROW(UNIFORM, "sum u8", "reduce", "u8", GIB, 256, cub_sum, 0.95, 0),
  ROW(UNIFORM, "exact sum f8e4m3", "reduce", "f8e4m3", GIB, 4, NULL),
  ROW(UNIFORM, "exact sum f8e5m2", "reduce", "f8e5m2", GIB, 4, NULL),
  ROW(UNIFORM, "min and max f8e4m3", "reduce.ops=min max", "f8e4m3", GIB, 4, NULL),
  ROW(UNIFORM, "count x > 3, f8e4m3", "count.where=x > 3", "f8e4m3", GIB, 4, NULL),
  ROW(UNIFORM, "histogram f8e4m3, 256 bins", "histogram.bins=256;histogram.range=0,4", "f8e4m3", GIB, 4, NULL),
  ROW(UNIFORM, "all nine ops f32", ALL_OPS, "f32", GIB / 4, 1, NULL, 0.8, 0),
  ROW(UNIFORM, "count x == 3, i32, 2^23", THREES, "i32", 1 << 23, 10, cub_count_threes, 0, 1.1),
  ROW(UNIFORM, "count x == 3, i32, 2^28", THREES, "i32", 1 << 28, 10, cub_count_threes, 0, 1),
  LISTED(UNIFORM, "f32", 4, 256, 0.85), LISTED(SKEWED, "f32", 4, 256, 0.85), LISTED(UNIFORM, "f32", 4, 10000, 0.6),
  LISTED(UNIFORM, "f32", 4, 100000, 0.2), LISTED(UNIFORM, "i32", 4, 256, 0.85), LISTED(UNIFORM, "bf16", 2, 256, 0),
  LINSPACE(256, 0.93), LINSPACE(4096, 0.9),
  LOGARITHMS(UNIFORM, "f32", 4), LOGARITHMS(NORMAL, "f32", 4), LOGARITHMS(UNIFORM, "bf16", 2),
  MAPPED(NORMAL, "tanh(x)", 0.75), MAPPED(UNIFORM, "x^2.5", 0.5), MAPPED(UNIFORM, "x^2.2", 0), MAPPED(NORMAL, "exp(x)", 0), MAPPED(UNIFORM, "log(x)", 0),
  ROW(UNIFORM, "exact sum of x / 255, u8", "reduce.map=x / 255", "u8", GIB, 256, NULL),
  ROW(NORMAL, "checkpoint.ini, bf16", CHECKPOINT, "bf16", GIB / 2, 1, NULL, 0.75),
  ROW(NORMAL, "checkpoint.ini, f32", CHECKPOINT, "f32", GIB / 4, 1, NULL),
  ROW(NORMAL, "exact sum f32, transposed", "reduce", "f32", GIB / 4, 16384, cub_sum, 0.97, .kind = MATRIX, .fields = "sum", .is_transposed = true),
  ROW(NORMAL, "absmax f8e4m3, whole", "reduce.ops=absmax", "f8e4m3", GIB, 1, NULL, 0.9),
  ABSMAX("rows", "axis=1", 0.9), ABSMAX("columns", "axis=0", 0.9), ABSMAX("groups of 128", "block=128", 0.9),
  ABSMAX("groups of 32", "block=32", 0.85), ABSMAX("128 x 128 tiles", "block=128,128", 0.85),
  MOMENTS("rows", "axis=1"), MOMENTS("columns", "axis=0"),
  ROW(NORMAL, "norms of 444 tensors, bf16", "reduce.ops=norm", "bf16", LAYERS(1088), 1088, NULL, 0.85, .kind = MODEL, .fields = "norm"),
  ROW(NORMAL, "norms of 444 tensors, f32", "reduce.ops=norm", "f32", LAYERS(768), 768, NULL, 0.85, .kind = MODEL, .fields = "norm"),
  ROW_SUMS(NORMAL, 3, 0.7), ROW_SUMS(NORMAL, 4, 0.8), ROW_SUMS(NORMAL, 32, 0.8), ROW_SUMS(NORMAL, 100, 0.7),
  ROW_SUMS(NORMAL, 128, 0.8), ROW_SUMS(NORMAL, 1000, 0.7), ROW_SUMS(NORMAL, 1024, 0.9),
  ROW_SUMS(NORMAL, 16384, 0.9), ROW_SUMS(NORMAL, 4194304, 0.9),
  COLUMN_SUMS(NORMAL, 4, 0.8), COLUMN_SUMS(NORMAL, 16384, 0.8),
  ROW_SUMS(SPREAD, 32, 0), ROW_SUMS(SPREAD, 16384, 0), COLUMN_SUMS(SPREAD, 16384, 0),
  ROW_SUMS(CANCELLING, 4194304, 0), COLUMN_SUMS(CANCELLING, 4, 0),
  GROUPS(NORMAL, "exact sums f64, rows of 1024", "sum", "axis=1", "f64", 8, 1024, NULL),
  GROUPS(NORMAL, "mean std u16, 64 frames", "mean std", "axis=0", "u16", 2, 1 << 23, NULL),
  GROUPS(NORMAL, "mean std u8, 3 columns", "mean std", "axis=0", "u8", 1, 3, NULL),
  GROUPS(NORMAL, "argmax f32, rows of 1000", "argmax", "axis=1", "f32", 4, 1000, NULL),
  ROW(NORMAL, "histograms f32, 16 bins, rows of 1024", "histogram.bins=16;histogram.range=-4,4;histogram.axis=1", "f32", GIB / 4, 1024, NULL, .kind = MATRIX, .fields = "counts"),
  ROW(NORMAL, "histograms f32, 64 bins, 1024 columns", "histogram.bins=64;histogram.range=-4,4;histogram.axis=0", "f32", GIB / 4, 1024, NULL, .kind = MATRIX, .fields = "counts"),
  ROW(NORMAL, "histograms u8, 256 bins, 4 columns", "histogram.bins=256;histogram.axis=0", "u8", GIB, 4, NULL, .kind = MATRIX, .fields = "counts"),
  THREE_SHAPES("histograms u8, 256 bins, rows of 2^18", "histogram.bins=256;histogram.axis=1", "u8", GIB, 256, NULL, 0.85, .kind = MATRIX, .fields = "counts", .width = 1 << 18),
  PAIR(NORMAL, "worst difference and cosine of two f32", COMPARE, "f32", "f32", 1, "worst cosine", NULL, 0.85),
  PAIR(NORMAL, "worst difference and cosine of two bf16", COMPARE, "bf16", "bf16", 1, "worst cosine", NULL, 0),
  PAIR(NORMAL, "count x > y of two f32", "count.where=x > y", "f32", "f32", 1, "count", NULL, 0),
  FIVE_SHAPES(WEIGHTED, 256, 0.75), FIVE_SHAPES(WEIGHTED, 4096, 0.75),
  FIVE_SHAPES(KEYED, 256, 0.75), FIVE_SHAPES(KEYED, 4096, 0.75), FIVE_SHAPES(KEYED, 1048576, 0),
  KEYED(ONE_BANK, 4096, NULL, 0), WEIGHTED(UNIFORM, 262144, sums_by_global_atomics, 0),
  PAIR(UNIFORM, "mean, std, min, max f32 by 256 i32 keys", "reduce.by=x;reduce.map=y;reduce.groups=256;reduce.ops=mean std min max", "i32", "f32", 256, "mean std min max", NULL, 0),
  SEGMENTS(1, 0.7), SEGMENTS(1.5, 0.7), SEGMENTS(2, 0),
  PLANE(UNIFORM, 128, NULL, 0.88), PLANE(SKEWED, 128, NULL, 0.88), PLANE(UNIFORM, 1024, NULL, 0), PLANE(SKEWED, 1024, NULL, 0),
  MEDIAN(NORMAL, cub_sort, 0.6), MEDIAN(SORTED, NULL, 0.3), MEDIAN(REVERSED, NULL, 0.3), MEDIAN(CONSTANT, NULL, 0.3),
  MEDIAN(TWO_VALUED, NULL, 0.3), MEDIAN(CROWDED, NULL, 0), MEDIAN(MISLEADING, NULL, 0),
  QUARTILES(NORMAL, cub_sort, 0.5), QUARTILES(SORTED, NULL, 0.3), QUARTILES(CONSTANT, NULL, 0.3), QUARTILES(TWO_VALUED, NULL, 0.3),
  QUARTILES(MISLEADING, NULL, 0),
  QUANTILES(NORMAL, "nine quantiles f32", "0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9", "f32", 4, NULL),
  QUANTILES(NORMAL, "median bf16", "0.5", "bf16", 2, NULL, 0.65), QUANTILES(NORMAL, "median u8", "0.5", "u8", 1, NULL),
  QUANTILES(NORMAL, "median f64", "0.5", "f64", 8, NULL), QUANTILES(MISLEADING, "median f64", "0.5", "f64", 8, NULL),
  MEDIANS("rows of 32", 1, "f32", 4, 32, 0), MEDIANS("rows of 256", 1, "f32", 4, 256, 0), MEDIANS("rows of 4096", 1, "f32", 4, 4096, 0.35),
  MEDIANS("rows of 131072", 1, "f32", 4, 131072, 0), MEDIANS("64 frames", 0, "f32", 4, 1 << 22, 0.35), MEDIANS("256 frames", 0, "f32", 4, 1 << 20, 0),
  MEDIANS("4096 columns", 0, "f32", 4, 4096, 0),
  PAIR(UNIFORM, "median f32 by 256 keys", "reduce.by=x;reduce.map=y;reduce.groups=256;reduce.ops=median", "i32", "f32", 256, "median", NULL, 0),
  TOP_OF_ALL(NORMAL, 100, cub_top_k, 0, 2.5), TOP_OF_ALL(SORTED, 100, NULL), TOP_OF_ALL(CONSTANT, 100, NULL),
  TOP_OF_ALL(NORMAL, 1048576, cub_top_k, 0, 2), TOP_OF_ALL(SORTED, 1048576, NULL), TOP_OF_ALL(CONSTANT, 1048576, NULL),
  TOP_OF_ALL(MISLEADING, 1048576, NULL),
  TOP_OF_ROWS(50, "f32", 2048, 131072, 0.5), TOP_OF_ROWS(50, "f32", 64, 131072, 0), TOP_OF_ROWS(50, "bf16", 8192, 50257, 0),
  TOP_OF_ROWS(8, "f32", 1048576, 256, 0), TOP(NORMAL, ", 4096 columns", 8, ";topk.axis=0", "f32", GIB / 4, 4096, NULL),
  TOP(NORMAL, ", 4096 columns", 100, ";topk.axis=0", "f32", GIB / 4, 4096, NULL),
  SCAN("f32", "", "f32", GIB / 4, 1, cub_scan, 0, 1), SCAN("f32, rows of 4096", ".axis=1", "f32", GIB / 4, 4096, NULL, 0.9),
  SCAN("f32, rows of 1000", ".axis=1", "f32", GIB / 4 / 1000 * 1000, 1000, NULL), SCAN("f32, rows of 3", ".axis=1", "f32", GIB / 4 / 3 * 3, 3, NULL),
  SCAN("f32, 16384 columns", ".axis=0", "f32", GIB / 4, 16384, NULL), SCAN("f32, 4 columns", ".axis=0", "f32", GIB / 4, 4, NULL),
  SCAN("f32, 64 frames", ".axis=0", "f32", GIB / 4, 1 << 22, NULL), SCAN("f32, maximum", ".op=max", "f32", GIB / 4, 1, NULL),
  SELECT("f32 values, 0.1%", ";select.keep=values", "f32", GIB / 4, 3.0902, cub_select, 0.85),
  SELECT("f32 values, 50%", ";select.keep=values", "f32", GIB / 4, 0, cub_select, 0, 1.1),
  SELECT("f32 values, all", ";select.keep=values", "f32", GIB / 4, -9, cub_select),
  SELECT("bf16 values, 0.1%", ";select.keep=values", "bf16", GIB / 2, 3.0902, NULL),
  SCAN("f64", "", "f64", GIB / 8, 1, NULL), SCAN("u8 to u64, 2^27", "", "u8", GIB / 8, 1, NULL),
  SOBOL("", 100000, 100, "", curand_points, 0.85, 0),
  SOBOL("", 1048576, 256, "", curand_points, 0.93, 0),
  SOBOL(", dimension-major", 1048576, 256, ";sobol.layout=dimension_major", curand_points, 0.93, 0),
  SOBOL(", owen", 1048576, 256, ";sobol.scramble=owen", curand_points, 0, 1),
  SOBOL(", normal", 1048576, 256, ";sobol.distribution=normal", curand_normals, 0, 1.2),
  INTEGRAL("a product", "lms", PRODUCT, curand_product, 0, 4),
  INTEGRAL("a product", "owen", PRODUCT, curand_product, 0, 0),
  INTEGRAL("an Asian option", "lms", ASIAN, curand_asian, 0, 1.7),
  INTEGRAL("a product over a box", "lms", PRODUCT ";integrate.lower=-1", NULL, 0, 0),
  THREE_OPTIONS,
  {.name = ""},
};
// clang-format on
