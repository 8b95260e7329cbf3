// Scans down the columns of a matrix. A tile waits in shared memory, where a thread takes a run of
// one column, and the threads below one another take the tile's. Each column looks back by itself.
#include "kernels/ops/running.cuh"
#include "kernels/schedule/look_back.cuh"

using Records = TileRecords<Total, COLUMN_RADIX_BITS>;

constexpr u32 RUN = ITEMS_PER_THREAD * PER_VECTOR<Result> < LONGEST_COLUMN_RUN
                        ? ITEMS_PER_THREAD * PER_VECTOR<Result>
                        : LONGEST_COLUMN_RUN;

// A thread's place in a tile.
struct Seat {
  u32 columns, column, depth, depths;

  DEVICE explicit Seat(u32 tile_columns)
      : columns(tile_columns), column(threadIdx.x % columns), depth(threadIdx.x / columns),
        depths(BLOCK_THREADS / columns) {}
};

// The elements of a tile that a thread loads and stores: its own run, unless the rows are too short
// for a warp. Then the tile is one piece, and the threads go through it side by side.
struct Transfer {
  u32 first, step, count;      // in the matrix
  u32 tile_first, tile_step;   // in the tile
  u32 columns, run_reciprocal; // of the tile, and of the elements of one depth

  DEVICE Transfer(const ScanMatrix &matrix, Seat seat, u32 start, u32 end, u32 column, u32 rows)
      : first((start + seat.depth * RUN) * matrix.columns + column), step(matrix.columns),
        count(rows), tile_first(seat.depth * RUN * seat.columns + seat.column),
        tile_step(seat.columns), columns(seat.columns), run_reciprocal(~0U / (RUN * columns) + 1) {
    if (matrix.columns >= WARP)
      return;
    tile_first = threadIdx.x;
    first = start * matrix.columns + threadIdx.x;
    step = tile_step = BLOCK_THREADS;
    count = (end * matrix.columns + BLOCK_THREADS - 1 - first) / BLOCK_THREADS;
  }

  // A spare row after each run keeps the banks apart.
  DEVICE u32 staged_at(u32 i) const {
    const u32 at = tile_first + i * tile_step;
    return at + u32(u64(at) * run_reciprocal >> 32) * columns;
  }

  DEVICE void load(const Loader &loader, Result *staged) const {
    Loader::Element elements[RUN];
#pragma unroll
    for (u32 i = 0; i < RUN; i++)
      elements[i] = i < count ? loader.load(first + i * step) : Loader::Element{};
    __syncwarp(); // All loads are then in flight together.
#pragma unroll
    for (u32 i = 0; i < RUN; i++)
      if (i < count)
        staged[staged_at(i)] = Result(loader.transform.value_of(elements[i]));
  }

  DEVICE void store(const Result *staged, Result *out) const {
#pragma unroll 8
    for (u32 i = 0; i < count; i++)
      out[first + i * step] = staged[staged_at(i)];
  }
};

// Gives the total of the runs above this one and its own, as far as `reach` runs back. It leaves
// that of every thread in `totals`.
DEVICE Total scan_runs(Running running, Total total, Total *totals, Seat seat, u32 reach) {
#pragma unroll 1
  for (u32 step = 1;; step *= 2) {
    __syncthreads();
    totals[threadIdx.x] = total;
    __syncthreads();
    if (step >= seat.depths)
      return total;
    if (step <= reach)
      total = running(totals[threadIdx.x - step * seat.columns], total);
  }
}

// The total of the tiles above, from `from` on. The threads of a column share its levels.
DEVICE Total tiles_above(Running running, const Records &records, u32 from, Total *totals,
                         Seat seat, bool has_column) {
  Total prefix = running.identity();
#pragma unroll 1
  for (u32 done = 0; done < records.levels(); done += seat.depths) {
    const u32 count = min(records.levels() - done, seat.depths);
    const Total folded =
        has_column && seat.depth < count
            ? records.fold_alone(done + seat.depth, from, running.identity(), running)
            : running.identity();
    __syncthreads();
    totals[threadIdx.x] = folded;
    __syncthreads();
#pragma unroll 1
    for (u32 i = 0; i < count; i++)
      prefix = running(totals[i * seat.columns + seat.column], prefix);
  }
  return prefix;
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, WARPS > 1 ? 32 / WARPS : 16)
    scan_columns(const __grid_constant__ ScanMatrix matrix, Numbers numbers) {
  extern __shared__ Result staged[];
  __shared__ Total totals[BLOCK_THREADS];
  const Loader loader(matrix.data, numbers);
  const Running running{numbers};
  const Seat seat(matrix.tile_columns);
  const u32 strips = (matrix.columns - 1) / seat.columns + 1;
  Result *const run = staged + seat.depth * (RUN + 1) * seat.columns + seat.column;
  Tickets tickets(matrix.chain);
#pragma unroll 1
  for (u32 ticket; (ticket = tickets.take()) < matrix.chain.tiles * strips;) {
    const u32 tile = ticket / strips, column = ticket % strips * seat.columns + seat.column;
    const u32 start = tile * matrix.tile_rows, end = min(start + matrix.tile_rows, matrix.rows);
    const u32 own = start + seat.depth * RUN;
    const bool has_column = column < matrix.columns && seat.depth < seat.depths;
    const u32 rows = has_column ? min(end - min(own, end), RUN) : 0;

    const Transfer transfer(matrix, seat, start, end, column, rows);
    transfer.load(loader, staged);
    __syncthreads();

    const u32 behind = rows_behind(matrix, own);
    const bool is_carried = has_column && !own && behind && matrix.chain.carried;
    const Total carried =
        is_carried ? running.carried(static_cast<const ScanCarry *>(matrix.chain.carried)[column])
                   : running.identity();
    Total total = carried;
    Starts starts(matrix, behind);
#pragma unroll 8
    for (u32 i = 0; i < rows; i++)
      running.step(total, run[i * seat.columns], starts.next());
    total = scan_runs(running, total, totals, seat,
                      min(rows_behind(matrix, own + RUN - 1) / RUN, seat.depth));
    Total prefix = seat.depth ? totals[threadIdx.x - seat.columns] : carried;

    if (matrix.chain.tickets) {
      const Records records{matrix.chain, tile, column, matrix.columns};
      const u32 total_from = first_tile_of(matrix, own + RUN - 1, matrix.tile_rows);
      if (has_column && seat.depth == seat.depths - 1)
        records.publish(total, true, running, [&](u32 level) {
          return records.fold_alone(level, total_from, running.identity(), running);
        });
      const Total above =
          tiles_above(running, records, first_tile_of(matrix, start, matrix.tile_rows), totals,
                      seat, has_column);
      prefix = behind > own - start ? running(above, prefix) : prefix;
    }
    tickets.draw();

    starts = Starts(matrix, behind);
#pragma unroll 8
    for (u32 i = 0; i < rows; i++)
      run[i * seat.columns] = running.step(prefix, run[i * seat.columns], starts.next());
    if (matrix.carries && rows && own + rows == matrix.rows)
      matrix.carries[column] = running.carry_of(prefix);
    __syncthreads();
    if (matrix.out)
      transfer.store(staged, static_cast<Result *>(matrix.out));
  }
}
