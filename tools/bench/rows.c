#include "tools/bench/rows.h"

#define GIB (1 << 30)
// A row's name, settings, type, count and span, then its peer and targets.
#define ROW(shape, name, settings, type, count, span, ...)                                         \
  { name, settings, {type, count, span, shape}, __VA_ARGS__ }
#define THREE_SHAPES(...)                                                                          \
  ROW(UNIFORM, __VA_ARGS__), ROW(CONSTANT, __VA_ARGS__), ROW(SKEWED, __VA_ARGS__)

const char *const shape_names[SHAPE_COUNT] = {"uniform", "constant", "skewed"};

const Row rows[] = {
    THREE_SHAPES("histogram u8, 256 bins", "histogram.bins=256", "u8", GIB, 256, cub_histogram,
                 0.95, 0),
    THREE_SHAPES("histogram u16, 1024 bins", "histogram.bins=1024", "u16", GIB / 2, 1024,
                 cub_histogram, 0.95, 0),
    {0},
};
