// The loop of a block that scans. With LOOKS_BACK, each tile is begun a turn before it is finished,
// in one of two halves of the shared memory.
#ifndef GPUPRIM_KERNELS_SCHEDULE_SCAN_TILES_CUH
#define GPUPRIM_KERNELS_SCHEDULE_SCAN_TILES_CUH

#include "kernels/ops/running.cuh"
#include "kernels/schedule/look_back.cuh"

template <class Tile, bool LOOKS_BACK>
DEVICE void scan_tiles(const ScanMatrix &matrix, u32 count, const Loader &loader, Running running,
                       Result *staged, u32 half) {
  Tickets tickets(matrix.chain);
  Tile waiting(matrix, count, staged);
#pragma unroll 1
  for (u32 turn = 0;; turn ^= LOOKS_BACK) {
    Tile tile(matrix, min(tickets.take(), count), staged + turn * half);
    if (tile.number < count)
      tile.begin(matrix, loader, running);
    if (!LOOKS_BACK)
      waiting = tile;
    else if (waiting.number < count)
      waiting.add_earlier_tiles(matrix, running);
    tickets.draw();
    if (waiting.number < count)
      waiting.finish(matrix, running);
    if (tile.number == count)
      return;
    waiting = tile;
  }
}

#endif
