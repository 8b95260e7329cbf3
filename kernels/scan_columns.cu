// Scans down the columns of a matrix. A tile waits in shared memory, where a thread takes a run of
// one column, and the threads below one another take the tile's. Each column looks back by itself.

#include "kernels/schedule/scan_tiles.cuh"

using Records = TileRecords<Total, COLUMN_RADIX_BITS>;

constexpr u32 RUN = ITEMS_PER_THREAD * PER_VECTOR<Result> < LONGEST_COLUMN_RUN
                        ? ITEMS_PER_THREAD * PER_VECTOR<Result>
                        : LONGEST_COLUMN_RUN;

// A thread's place in a tile.
struct Seat {
  u32 columns, column, depth, depths;

  DEVICE explicit Seat(const ScanMatrix &matrix)
      : columns(matrix.tile_columns), column(threadIdx.x % columns), depth(threadIdx.x / columns),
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
  // Then the places follow from the first, and none needs a check.
  DEVICE bool is_whole_run() const { return count == RUN && tile_step == columns; }

  template <class Place> DEVICE void load(const Loader &loader, u32 end, Place place) const {
    Loader::Element elements[RUN];
#pragma unroll
    for (u32 i = 0; i < RUN; i++)
      elements[i] = i < end ? loader.load(first + i * step) : Loader::Element{};
    __syncwarp(); // All loads are then in flight together.
#pragma unroll
    for (u32 i = 0; i < RUN; i++)
      if (i < end)
        place(i) = Result(loader.transform.value_of(elements[i]));
  }

  // Calls use(count, place), where place(i) is the thread's element i in the tile.
  template <class Use> DEVICE void with_places(Result *staged, Use use) const {
    Result *const own = staged + staged_at(0);
    if (__all_sync(ALL_LANES, is_whole_run()))
      use(RUN, [&](u32 i) -> Result & { return own[i * columns]; });
    else
      use(count, [&](u32 i) -> Result & { return staged[staged_at(i)]; });
  }

  DEVICE void load(const Loader &loader, Result *staged) const {
    with_places(staged, [&](u32 end, auto place) { load(loader, end, place); });
  }

  DEVICE void store(Result *staged, Result *out) const {
    with_places(staged, [&](u32 end, auto place) {
#pragma unroll 8
      for (u32 i = 0; i < end; i++)
        out[first + i * step] = place(i);
    });
  }
};

DEVICE Total *thread_totals() {
  __shared__ Total totals[BLOCK_THREADS];
  return totals;
}

// Gives the total of this run and those above it, as far as `reach` runs back. It leaves that of
// every thread in thread_totals().
DEVICE Total scan_runs(Running running, Total total, Seat seat, u32 reach) {
  Total *totals = thread_totals();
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
DEVICE Total tiles_above(Running running, const Records &records, u32 from, Seat seat,
                         bool has_column) {
  Total *totals = thread_totals();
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

DEVICE u32 strips_of(const ScanMatrix &matrix) {
  return (matrix.columns - 1) / matrix.tile_columns + 1;
}

// A tile, as one thread has it between its two walks. Tiles are numbered across the strips first.
struct Tile {
  u32 number;
  Result *staged;
  u32 in_strip, column; // the tiles above it in its strip, and the thread's column
  Total prefix{};       // within the tile

  DEVICE Tile(const ScanMatrix &matrix, u32 given, Result *room)
      : number(given), staged(room), in_strip(number / strips_of(matrix)),
        column(number % strips_of(matrix) * matrix.tile_columns + Seat(matrix).column) {}

  // What follows from those, and is not worth its registers.
  struct Run {
    Seat seat;
    u32 start, end, own; // rows: of the tile, and the thread's first
    bool has_column;
    u32 rows, behind;
    Result *values;

    DEVICE Run(const ScanMatrix &matrix, const Tile &tile)
        : seat(matrix), start(tile.in_strip * matrix.tile_rows),
          end(min(start + matrix.tile_rows, matrix.rows)), own(start + seat.depth * RUN),
          has_column(tile.column < matrix.columns && seat.depth < seat.depths),
          rows(has_column ? min(end - min(own, end), RUN) : 0), behind(rows_behind(matrix, own)),
          values(tile.staged + seat.depth * (RUN + 1) * seat.columns + seat.column) {}

    // With WRITES, the results take the place of the values.
    template <bool WRITES>
    DEVICE Total walk(const ScanMatrix &matrix, Running running, Total total) const {
      const auto go = [&](auto starts_afresh) {
#pragma unroll 8
        for (u32 i = 0; i < rows; i++)
          if (const Result result = running.step(total, values[i * seat.columns], starts_afresh());
              WRITES)
            values[i * seat.columns] = result;
      };
      if (Starts starts(matrix, behind); starts.ahead < rows)
        go([&] { return starts.next(); });
      else
        go([] { return false; });
      return total;
    }
  };

  DEVICE Records records(const ScanMatrix &matrix) const {
    return {matrix.chain, in_strip, column, matrix.columns};
  }

  // As prefetch_tile.
  DEVICE void prefetch(const ScanMatrix &matrix, const Loader &loader) const {
    const u32 start = in_strip * matrix.tile_rows, left = column - Seat(matrix).column;
    if (matrix.tile_columns == matrix.columns)
      return prefetch_tile(loader, start * matrix.columns, matrix.tile_rows * matrix.columns,
                           matrix.rows * matrix.columns);
#pragma unroll 1
    for (u32 row = start + threadIdx.x; row < min(start + matrix.tile_rows, matrix.rows);
         row += BLOCK_THREADS)
      loader.prefetch(row * matrix.columns + left);
  }

  DEVICE void begin(const ScanMatrix &matrix, const Loader &loader, Running running) {
    const Run run(matrix, *this);
    const Seat seat = run.seat;
    Transfer(matrix, seat, run.start, run.end, column, run.rows).load(loader, staged);
    if (matrix.chain.tickets && number + gridDim.x < matrix.chain.tiles * strips_of(matrix))
      Tile(matrix, number + gridDim.x, staged).prefetch(matrix, loader);
    __syncthreads();
    const auto *carried = static_cast<const ScanCarry *>(matrix.chain.carried);
    prefix = carried && run.has_column && !run.own ? running.carried(carried[column])
                                                   : running.identity();
    const u32 last = run.own + RUN - 1;
    const Total total = scan_runs(running, run.walk<false>(matrix, running, prefix), seat,
                                  min(rows_behind(matrix, last) / RUN, seat.depth));
    if (seat.depth)
      prefix = thread_totals()[threadIdx.x - seat.columns];
    if (matrix.chain.tickets && run.has_column && seat.depth == seat.depths - 1)
      records(matrix).publish(total, true, running, [&](u32 level) {
        return records(matrix).fold_alone(level, first_tile_of(matrix, last, matrix.tile_rows),
                                          running.identity(), running);
      });
  }

  DEVICE void add_earlier_tiles(const ScanMatrix &matrix, Running running) {
    if (!matrix.chain.tickets)
      return;
    const Run run(matrix, *this);
    const Total above =
        tiles_above(running, records(matrix), first_tile_of(matrix, run.start, matrix.tile_rows),
                    run.seat, run.has_column);
    prefix = run.behind > run.own - run.start ? running(above, prefix) : prefix;
  }

  DEVICE void finish(const ScanMatrix &matrix, Running running) const {
    const Run run(matrix, *this);
    const Total total = run.walk<true>(matrix, running, prefix);
    if (matrix.carries && run.rows && run.own + run.rows == matrix.rows)
      matrix.carries[column] = running.carry_of(total);
    __syncthreads();
    if (matrix.out)
      Transfer(matrix, run.seat, run.start, run.end, column, run.rows)
          .store(staged, static_cast<Result *>(matrix.out));
  }
};

constexpr u32 RESIDENT_BLOCKS = WARPS > 24 ? 1 : WARPS > 1 ? 24 / WARPS : 16;

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_BLOCKS)
    scan_columns(const __grid_constant__ ScanMatrix matrix, Numbers numbers) {
  extern __shared__ Result halves[];
  const Loader loader(matrix.data, numbers);
  scan_tiles<Tile, true>(matrix, matrix.chain.tiles * strips_of(matrix), loader, Running{numbers},
                         halves, BLOCK_THREADS * (RUN + 1));
}
