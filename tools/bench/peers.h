// The benchmark's CUDA side: the data, the clock, and what gpuprim is measured against.
// A CUDA error here ends the program with its message.
#ifndef GPUPRIM_TOOLS_BENCH_PEERS_H
#define GPUPRIM_TOOLS_BENCH_PEERS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// How values are spread over [0, span), from a uniform u in [0, 1).
typedef enum {
  UNIFORM,
  CONSTANT,
  SKEWED, // u^8
  ZIPF,   // the chance of a value falls as its square
  SORTED,

  ONE_BANK,   // multiples of 32
  ON_EDGES,   // whole numbers
  SPREAD,     // not within the span: either sign, and exponents from -100 to 100
  NORMAL,     // nor are these: the standard normal distribution; as bytes, 64 times their size
  CANCELLING, // as SPREAD, but each run of 2^16 is followed by its negative
  REVERSED,   // as SORTED, but falling
  TWO_VALUED,
  CROWDED,    // 1 and the next 255 f32s
  MISLEADING, // as CROWDED, but huge just where gpuprim takes its sample
  SHAPE_COUNT
} Shape;

typedef struct {
  const char *type; // as input.type
  uint64_t count;
  uint32_t span; // also the number of bins, or of dimensions
  Shape shape;
  // If there is a type here, the second half of the elements is another array of that type, as
  // wide.
  const char *other_type;
  Shape other_shape;
} Data;

size_t element_bytes(const Data *data);

// Fills the 4 GiB pool, and gives its first slice: on the device, and copied to the host. That is
// skipped if it holds such data already.
void pool_fill(const Data *data, const void **on_device, const void **on_host);

// Queues work on the default stream.
typedef void Work(const Data *data, const void *slice, void *context);
// The median in microseconds. Each repetition is queued behind a spinning kernel and reads the
// pool's next slice, so that neither the host's latency nor L2 counts.
double time_work(Work *work, const Data *data, void *context);
// The best of several kernels that only read, or only write.
double time_ceiling(const Data *data, int writing);

// The best of several kernels that read the data, and write so many bytes of results on the way.
double time_ceiling_with_results(const Data *data, size_t bytes);
// Device memory for so many bytes of results, until the next call; and a copy to the host.
void *results_room(size_t bytes);
void results_fetch(void *copy, const void *on_device, size_t bytes);
void results_put(void *on_device, const void *from, size_t bytes);

typedef struct {
  const int64_t *offsets; // on the device
  int64_t count;
} Segments;

// Of f32 rows, whose width is the span.
Work cub_row_sums;
// Of f32 segments, which are the context.
Work cub_segment_sums;
// All of the data, which is how a median is found with CUB.
Work cub_sort;
// Of f32, where the context is k as a uint32_t. Its lists are not sorted.
Work cub_top_k;
// Of f32. Its totals are carried in f32, and differ from run to run.
Work cub_scan;
// Of f32, where the context is the float that a match is above.
Work cub_select;
// Of f32 values by their keys, or of weights by the bins of the first array. Its sums are inexact.
Work sums_by_global_atomics;
// The sort is BlockHistogram's, for bytes, at 256 threads of 16 items.
Work cub_histogram, cub_histogram_by_sort, cub_sum, cub_count_threes;
// Of f32, each its own bin's number.
Work histogram_by_global_atomics;
// The integrals are of 32 dimensions.
Work curand_points, curand_normals, curand_product, curand_asian;

#ifdef __cplusplus
}
#endif

#endif
