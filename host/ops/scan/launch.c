// Cuts a batch into matrices, and launches kernels/scan.cu or kernels/scan_columns.cu on each.
#include "host/base/rounding.h"
#include "host/engine/chain.h"
#include "host/ops/scan/scan.h"

// In the order of their kernels. A plan has only the first few if it can need no others.
enum { ROWS, WHOLE_ROWS, COLUMNS };

enum {
  VECTOR_BYTES = 16,
  USUAL_THREADS = 128,
  USUAL_VECTORS = 8,       // that a thread has of a tile
  MOST_WHOLE_COLUMNS = 64, // a wider matrix is cut into strips
  STATIC_BYTES = 1024,     // of scan.cu's other shared memory
};

static unsigned result_bytes(const Job *job) {
  return (unsigned)type_size(job->arrays.items->type);
}

static size_t total_bytes(const Scan *scan) {
  return scan->op != SCAN_SUM ? MAX(type_size(scan->type), 4) : scan->type == F64 ? 16 : 8;
}

// The results that a thread has of a tile.
static unsigned run_of(const Job *job, const Kernel *kernel, int kind) {
  unsigned run = kernel->items_per_thread * VECTOR_BYTES / result_bytes(job);
  return kind == COLUMNS ? MIN(run, LONGEST_COLUMN_RUN) : run << (kind == WHOLE_ROWS);
}

// A thread has no more bytes of input in flight than of results. A larger block has shorter runs.
static Tuning defaults_for(const Job *job) {
  unsigned vectors =
      USUAL_VECTORS * result_bytes(job) / (unsigned)MAX(job_element_bytes(job), result_bytes(job));
  if (job->tuning.block_threads > USUAL_THREADS)
    vectors = vectors * USUAL_THREADS / (unsigned)job->tuning.block_threads;
  return (Tuning){.block_threads = USUAL_THREADS,
                  .items_per_thread = (int)power_of_two_up(vectors / 2 + 1)};
}

static bool may_have_columns(const Job *job) {
  const AxisList *axes = &job->arrays.along.list;
  return axes->count && *axes->values != -1;
}

Status scan_specialise(const Job *job, Launcher *launcher) {
  for (int kind = ROWS; kind <= (job->arrays.along.list.count ? WHOLE_ROWS : ROWS); kind++) {
    Kernel *rows = launcher_add(launcher, job, "scan", defaults_for(job));
    kernel_define(rows, "VECTOR", "%zu",
                  VECTOR_BYTES / MAX(result_bytes(job), type_size(job->type)));
    kernel_define(rows, "WHOLE_ROWS", "%d", kind == WHOLE_ROWS);
    unsigned vectors =
        kind == ROWS ? 2 * (rows->items_per_thread | 1) : 2 * rows->items_per_thread + 1;
    rows->shared_bytes = rows->block_threads * vectors * VECTOR_BYTES;
    TRY(chain_check_fit(launcher, rows, STATIC_BYTES));
  }
  if (may_have_columns(job)) {
    Kernel *columns = launcher_add(launcher, job, "scan_columns", defaults_for(job));
    columns->shared_bytes =
        2 * columns->block_threads * (run_of(job, columns, COLUMNS) + 1) * result_bytes(job);
    TRY(chain_check_fit(launcher, columns,
                        STATIC_BYTES + columns->block_threads * total_bytes(job->options)));
  }
  launcher->most_per_launch = MOST_CHAINED_ITEMS;
  return launcher_build(launcher, job);
}

// A launch cannot reach both ends of an axis that is longer than 2^31, so that length serves.
static void set_phase(ScanMatrix *matrix, uint64_t row, uint64_t length, bool is_segmented) {
  matrix->length = (unsigned)MIN(length, 2ULL * MOST_CHAINED_ITEMS);
  matrix->phase = !row || !is_segmented
                      ? row > 0
                      : matrix->length - (unsigned)MIN(length - row, matrix->length - 1);
}

// Few rows leave the threads of a block to more columns. A tile that holds whole lengths needs no
// other.
static void shape_column_tiles(ScanMatrix *matrix, unsigned threads, unsigned run) {
  unsigned columns = matrix->columns;
  unsigned widest = MAX(threads / power_of_two_up(quotient_up(matrix->rows, run)), WARP_THREADS);
  matrix->tile_columns =
      columns <= MIN(MOST_WHOLE_COLUMNS, threads) ? columns : MIN(widest, columns);
  matrix->tile_rows = threads / matrix->tile_columns * run;
  unsigned whole = matrix->tile_rows - matrix->tile_rows % matrix->length;
  if (!matrix->phase && whole >= matrix->tile_rows / 4 * 3 && whole)
    matrix->tile_rows = whole;
}

static int kind_for(const Job *job, const Launcher *launcher, AxisLayout axis, uint64_t first) {
  const Kernel *whole = &launcher->kernels[WHOLE_ROWS];
  if (axis.inner > 1 || !job->arrays.along.list.count)
    return axis.inner > 1 ? COLUMNS : ROWS;
  uint64_t tile = (uint64_t)whole->block_threads * run_of(job, whole, WHOLE_ROWS);
  return first % axis.length == 0 && tile % axis.length == 0 ? WHOLE_ROWS : ROWS;
}

// It begins with element `done` of the batch.
static Status launch_matrix(const Job *job, Launcher *launcher, const Batch *batch, unsigned done,
                            unsigned rows, unsigned columns, CUstream stream) {
  AxisLayout axis = *batch->axis;
  uint64_t first = batch->first + done;
  int kind = kind_for(job, launcher, axis, first);
  Kernel *kernel;
  TRY(launcher_reader(launcher, job, (size_t)kind, &kernel));
  ScanMatrix matrix = {(const char *)batch->data + done * type_size(job->type),
                       *batch->outs ? (char *)*batch->outs + (size_t)done * result_bytes(job)
                                    : NULL,
                       batch->state ? (ScanCarry *)batch->state + first % axis.inner : NULL,
                       .rows = rows,
                       columns,
                       .tile_rows = kernel->block_threads * run_of(job, kernel, kind),
                       .tile_columns = 1};
  set_phase(&matrix, first / axis.inner % axis.length, axis.length, job->arrays.along.list.count);
  if (kind == COLUMNS)
    shape_column_tiles(&matrix, kernel->block_threads, run_of(job, kernel, kind));
  bool tiles_are_apart = !matrix.phase && matrix.tile_rows % matrix.length == 0;
  ChainShape shape = {quotient_up(rows, matrix.tile_rows),
                      quotient_up(columns, matrix.tile_columns),
                      columns,
                      kind == COLUMNS ? COLUMN_RADIX_BITS : WARP_RADIX_BITS,
                      tiles_are_apart ? 0 : total_bytes(job->options),
                      matrix.phase ? matrix.carries : NULL,
                      columns * sizeof(ScanCarry)};
  return chain_launch(launcher, kernel, shape, &matrix.chain, stream,
                      (void *[]){&matrix, launcher_numbers(launcher, job)});
}

// A batch may begin and end within a row. Each such piece is a matrix of one row.
Status scan_launch(const Job *job, Launcher *launcher, Batch batch, CUstream stream) {
  uint64_t inner = batch.axis->inner;
  if (!batch.count && batch.state)
    return launcher_clear_state(job, &batch, stream);
  for (unsigned done = 0; done < batch.count;) {
    unsigned left = batch.count - done;
    unsigned columns = (unsigned)MIN(inner - (batch.first + done) % inner, left);
    unsigned rows = columns == inner ? left / columns : 1;
    TRY(launch_matrix(job, launcher, &batch, done, rows, columns, stream));
    done += rows * columns;
  }
  return OK;
}
