// Scans a flat array, or with SEGMENTED the rows of a matrix. A tile waits in shared memory while
// its block looks back. That also lets each thread take a run of neighbours, though loads and
// stores go side by side. The tiles depend on positions alone, so the bits do not depend on the
// array's address.
#include "kernels/ops/running.cuh"
#include "kernels/schedule/look_back.cuh"

constexpr u32 PACK = PER_VECTOR<Result>, RUN = ITEMS_PER_THREAD * PACK;
constexpr u32 SPAN = WARP * RUN, TILE = BLOCK_THREADS * RUN, RUN_LOADS = RUN / VECTOR;
// Runs that are an odd number of vectors apart begin in different banks.
constexpr u32 PITCH = (ITEMS_PER_THREAD | 1) * PACK;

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
    for (u32 i = 0; i < ITEMS_PER_THREAD; i++)
      own[i * WARP] = in_turn<PACK>(i);
  }

  // Goes through the thread's run. With WRITES, the results take the place of the values.
  template <bool WRITES> DEVICE Total walk(Running running, Total total, Starts starts) const {
#pragma unroll 4
    for (u32 i = 0; i < ITEMS_PER_THREAD; i++) {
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

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, 1)
    scan(const __grid_constant__ ScanMatrix matrix, Numbers numbers) {
  extern __shared__ uint4 staged[];
  __shared__ Total of_warp[WARPS];
  const Loader loader(matrix.data, numbers);
  const Running running{numbers};
  const u32 warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
  Tickets tickets(matrix.chain);
#pragma unroll 1
  for (u32 tile; (tile = tickets.take()) < matrix.chain.tiles;) {
    const u32 start = tile * TILE, first = start + warp * SPAN, own = first + lane * RUN;
    const Span span{reinterpret_cast<Result *>(staged) + warp * WARP * PITCH, first,
                    min(matrix.rows - min(first, matrix.rows), SPAN)};
    span.load(loader, matrix.data, running.identity_value());
    __syncwarp();

    const u32 behind = rows_behind(matrix, own);
    const Starts starts(matrix, behind);
    Total total = span.walk<false>(running, running.identity(), starts);
    const u32 lanes_behind = min(rows_behind(matrix, own + RUN - 1) / RUN, lane);
#pragma unroll
    for (u32 step = 1; step < WARP; step *= 2)
      if (const Total earlier = shuffle_up(total, step); step <= lanes_behind)
        total = running(earlier, total);
    if (lane == WARP - 1)
      of_warp[warp] = total;
    total = shuffle_up(total, 1);
    __syncthreads();

    // What the warps before `end` and earlier launches add to a total that begins at `from`.
    const auto of_warps = [&](u32 from, u32 end) {
      const bool is_carried = !tile && matrix.chain.carried && i32(from) < 0;
      Total sum = is_carried
                      ? running.carried(*static_cast<const ScanCarry *>(matrix.chain.carried))
                      : running.identity();
#pragma unroll
      for (u32 i = 0; i < WARPS; i++)
        if (i < end && i32(from) < i32(start + (i + 1) * SPAN))
          sum = running(sum, of_warp[i]);
      return sum;
    };
    const u32 last = start + TILE - 1, from = own - behind;
    Total prefix = look_back(matrix.chain, tile, first_tile_of(matrix, start, TILE),
                             first_tile_of(matrix, last, TILE), running.identity(), running,
                             [&] { return of_warps(last - rows_behind(matrix, last), WARPS); });
    tickets.draw();
    prefix = running(i32(from) < i32(start) ? prefix : running.identity(), of_warps(from, warp));
    prefix = lane ? running(prefix, total) : prefix;

    span.leave_carry(matrix, running, prefix, starts);
    if (!matrix.out)
      continue;
    span.walk<true>(running, prefix, starts);
    __syncwarp();
    span.store(static_cast<Result *>(matrix.out));
  }
}
