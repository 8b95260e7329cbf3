#include "host/engine/split.h"

#include "host/base/rounding.h"

enum { MOST_RECORD_BYTES = 256 << 20, MOST_TILES = 1 << 15, PITCH_STEP = 64 };

unsigned split_cursor_copies(SplitShape shape) {
  unsigned copies = WARP_THREADS;
  while (copies > 1 && shape.parts * copies > shape.tile / 4)
    copies /= 2;
  return copies;
}

unsigned split_shared_bytes(SplitShape shape) {
  return ((shape.parts + 1) * split_cursor_copies(shape) + shape.parts) *
             (unsigned)sizeof(uint32_t) +
         quotient_up(shape.tile, PITCH_STEP) * PITCH_STEP * shape.record_bytes;
}

void split_define(SplitShape shape, Kernel *splitting, Kernel *taking) {
  Kernel *both[] = {splitting, taking};
  for (size_t i = 0; i < LENGTH(both); i++) {
    kernel_define(both[i], "PARTS", "%u", shape.parts);
    kernel_define(both[i], "SPLIT_TILE", "%u", shape.tile);
  }
  kernel_define(splitting, "CURSOR_COPIES", "%u", split_cursor_copies(shape));
  splitting->shared_bytes = split_shared_bytes(shape);
}

static unsigned most_tiles(SplitShape shape) {
  return MIN(quotient_up(MOST_RECORD_BYTES / shape.record_bytes, shape.tile), MOST_TILES);
}

static size_t offsets_start(SplitShape shape) { return in_lines(shape.parts * sizeof(uint32_t)); }

static size_t planes_start(SplitShape shape, size_t tiles) {
  return offsets_start(shape) + in_lines(tiles * (shape.parts + 1) * sizeof(uint16_t));
}

size_t split_scratch_bytes(SplitShape shape, uint64_t count) {
  size_t tiles = MIN(quotient_up(count, shape.tile), most_tiles(shape));
  return count ? planes_start(shape, tiles) + tiles * shape.tile * shape.record_bytes : 0;
}

static unsigned common_divisor(unsigned a, unsigned b) { return b ? common_divisor(b, a % b) : a; }

static Split split_in(char *scratch, SplitShape shape, unsigned tiles) {
  // Near the golden section, whose multiples are spread most evenly.
  unsigned scatter = tiles * 618 / 1000;
  while (common_divisor(scatter, tiles) != 1)
    scatter++;
  return (Split){(void *)scratch, (void *)(scratch + offsets_start(shape)),
                 scratch + planes_start(shape, tiles), tiles, scatter};
}

Status split_launch(const Job *job, SplitShape shape, Kernel *const kernels[2], Batch batch,
                    CUstream stream, void **arguments) {
  for (unsigned left = batch.count; left; left -= batch.count) {
    // The pieces are equal, since even a short one clears and drains every part.
    unsigned tiles_left = quotient_up(left, shape.tile),
             tiles = quotient_up(tiles_left, quotient_up(tiles_left, most_tiles(shape)));
    batch.count = MIN(left, tiles * shape.tile);
    Split split = split_in(batch.scratch, shape, tiles);
    arguments[0] = &batch;
    arguments[1] = &split;
    TRY(CUDA(MemsetD8Async, device_address(split.part_sizes), 0, shape.parts * sizeof(uint32_t),
             stream));
    TRY(kernel_launch(kernels[0], tiles, stream, arguments));
    TRY(kernel_launch(kernels[1], (uint64_t)tiles + shape.parts, stream, arguments));
    batch.data = (const char *)batch.data + batch.count * type_size(job->type);
    batch.first += batch.count;
  }
  return OK;
}
