// Scans a flat array, or with SEGMENTED the rows of a matrix. Two tiles wait in shared memory, the
// one that is begun and the one before it. That also lets each thread take a run of neighbours,
// though loads and stores go side by side. The tiles depend on positions alone, so the bits do not
// depend on the array's address.
//   WHOLE_ROWS  no row crosses the end of a tile, so one tile has the room of two

#include "kernels/schedule/scan_tiles.cuh"

constexpr u32 RUN_PACKS = ITEMS_PER_THREAD << WHOLE_ROWS;
constexpr u32 PACK = PER_VECTOR<Result>, RUN = RUN_PACKS * PACK;
constexpr u32 SPAN = WARP * RUN, TILE = BLOCK_THREADS * RUN, RUN_LOADS = RUN / VECTOR;
// Runs that are an odd number of vectors apart begin in different banks.
constexpr u32 PITCH = (RUN_PACKS | 1) * PACK;

template <u32 N> struct alignas(N * sizeof(Result)) Results { Result at[N]; };

// A warp's part of a tile.
struct Span {
  Result *staged;
  u32 first, count;
  u32 lane = threadIdx.x % WARP;

  template <u32 N> DEVICE Results<N> &at(u32 index) const {
    return *reinterpret_cast<Results<N> *>(staged + index / RUN * PITCH + index % RUN);
  }
  // The lanes side by side, with N each. Where runs allow it, the turns are a constant apart.
  template <u32 N> DEVICE Results<N> &in_turn(u32 turn) const {
    if constexpr (WARP * N % RUN == 0)
      return (&at<N>(lane * N))[turn * (WARP * N / RUN) * (PITCH / N)];
    else
      return at<N>((turn * WARP + lane) * N);
  }
  DEVICE Results<PACK> &of_run(u32 pack) const {
    return *reinterpret_cast<Results<PACK> *>(staged + lane * PITCH + pack * PACK);
  }

  DEVICE void load(const Loader &loader, const void *data, Result identity) const {
    if (count < SPAN || u64(data) % (VECTOR * sizeof(TYPE))) {
#pragma unroll 8
      for (u32 i = lane; i < SPAN; i += WARP)
        at<1>(i) = {i < count ? Result(loader.item(first + i).values[0]) : identity};
      return;
    }
    const char *own = static_cast<const char *>(data) + u64(first + lane * VECTOR) * sizeof(TYPE);
    Loader::Vector loaded[RUN_LOADS];
#pragma unroll
    for (u32 i = 0; i < RUN_LOADS; i++)
      loaded[i] = loader.load_at<VECTOR>(own + i * WARP * VECTOR * sizeof(TYPE));
    __syncwarp(); // Or the compiler would save registers, and keep only four loads in flight.
#pragma unroll
    for (u32 i = 0; i < RUN_LOADS; i++) {
      const auto items = loader.decode<VECTOR>(loaded[i], 0);
      Results<VECTOR> values;
#pragma unroll
      for (u32 k = 0; k < VECTOR; k++)
        values.at[k] = Result(items.values[k]);
      in_turn<VECTOR>(i) = values;
    }
  }

  DEVICE void store(Result *out) const {
    if (count < SPAN || u64(out) % sizeof(uint4)) {
#pragma unroll 4
      for (u32 i = lane; i < count; i += WARP)
        out[first + i] = at<1>(i).at[0];
      return;
    }
    auto *own = reinterpret_cast<Results<PACK> *>(out + first) + lane;
#pragma unroll
    for (u32 i = 0; i < RUN_PACKS; i++)
      own[i * WARP] = in_turn<PACK>(i);
  }

  // Goes through the thread's run. With WRITES, the results take the place of the values.
  template <bool WRITES> DEVICE Total walk(Running running, Total total, Starts starts) const {
    constexpr u32 UNROLLED = 16 / PACK;
#pragma unroll UNROLLED
    for (u32 i = 0; i < RUN_PACKS; i++) {
      Results<PACK> pack = of_run(i);
#pragma unroll
      for (Result &value : pack.at)
        value = running.step(total, value, starts.next());
      if (WRITES)
        of_run(i) = pack;
    }
    return total;
  }

  // The same as far as the last element of all, if this thread has that.
  DEVICE void leave_carry(const ScanMatrix &matrix, Running running, Total total,
                          Starts starts) const {
    if (first + count < matrix.rows || !count || (count - 1) / RUN != lane)
      return;
#pragma unroll 1
    for (u32 i = lane * RUN; i < count; i++)
      running.step(total, at<1>(i).at[0], starts.next());
    *matrix.carries = running.carry_of(total);
  }
};

// A tile, as one thread has it between its two walks.
struct Tile {
  u32 number;
  Span span;
  u32 behind;     // as rows_behind, for the thread's first element
  Total prefix{}; // within the tile

  DEVICE Tile(const ScanMatrix &matrix, u32 given, Result *staged) : number(given) {
    const u32 warp = threadIdx.x / WARP, first = number * TILE + warp * SPAN;
    span = {staged + warp * WARP * PITCH, first, min(matrix.rows - min(first, matrix.rows), SPAN)};
    behind = rows_behind(matrix, own());
  }
  DEVICE u32 start() const { return number * TILE; }
  DEVICE u32 own() const { return start() + threadIdx.x * RUN; }

  // Loads it, and publishes its total.
  DEVICE void begin(const ScanMatrix &matrix, const Loader &loader, Running running) {
    __shared__ Total of_warp[WARPS];
    span.load(loader, matrix.data, running.identity_value());
    __syncwarp();
    Total total = span.walk<false>(running, running.identity(), Starts(matrix, behind));
    const u32 lanes_behind = min(rows_behind(matrix, own() + RUN - 1) / RUN, span.lane);
#pragma unroll
    for (u32 step = 1; step < WARP; step *= 2)
      if (const Total earlier = shuffle_up(total, step); step <= lanes_behind)
        total = running(earlier, total);
    if (span.lane == WARP - 1)
      of_warp[threadIdx.x / WARP] = total;
    total = shuffle_up(total, 1);
    __syncthreads();

    // What earlier launches and the warps before `end` add to a total that begins at `from`.
    const auto of_warps = [&](u32 from, u32 end) {
      const auto *carried = static_cast<const ScanCarry *>(matrix.chain.carried);
      Total sum =
          !number && carried && i32(from) < 0 ? running.carried(*carried) : running.identity();
#pragma unroll
      for (u32 i = 0; i < WARPS; i++)
        if (i < end && i32(from) < i32(start() + (i + 1) * SPAN))
          sum = running(sum, of_warp[i]);
      return sum;
    };
    const u32 last = start() + TILE - 1;
    publish_tile(matrix.chain, number, first_tile_of(matrix, last, TILE), running.identity(),
                 running, [&] { return of_warps(last - rows_behind(matrix, last), WARPS); });
    if (matrix.chain.tickets)
      prefetch_tile(loader, start() + gridDim.x * TILE, TILE, matrix.rows);
    prefix = of_warps(own() - behind, threadIdx.x / WARP);
    prefix = span.lane ? running(prefix, total) : prefix;
  }

  DEVICE void add_earlier_tiles(const ScanMatrix &matrix, Running running) {
    const Total earlier = look_back(matrix.chain, number, first_tile_of(matrix, start(), TILE),
                                    running.identity(), running);
    prefix = behind > own() - start() ? running(earlier, prefix) : prefix;
  }

  DEVICE void finish(const ScanMatrix &matrix, Running running) const {
    const Starts starts(matrix, behind);
    span.leave_carry(matrix, running, prefix, starts);
    if (!matrix.out)
      return;
    span.walk<true>(running, prefix, starts);
    __syncwarp();
    span.store(static_cast<Result *>(matrix.out));
  }
};

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, 1)
    scan(const __grid_constant__ ScanMatrix matrix, Numbers numbers) {
  extern __shared__ uint4 vectors[];
  const Loader loader(matrix.data, numbers);
  scan_tiles<Tile, !WHOLE_ROWS>(matrix, matrix.chain.tiles, loader, Running{numbers},
                                reinterpret_cast<Result *>(vectors), BLOCK_THREADS * PITCH);
}
