// Sizes and launches the kernels for cells. All their sizes were measured on Hopper.
#include "host/base/rounding.h"
#include "host/engine/cell_split.h"
#include "host/engine/keyed.h"
#include "host/engine/op.h"
#include "host/engine/workspace.h"

enum {
  WARP = 32,
  MOST_TABLE_BYTES = 200 << 10, // leaves enough L1 for loads in flight
  SLOTS_FOR_SEGMENTS = 256,     // of a warp
  STATIC_BYTES = 2 << 10,       // of a block's other shared memory
  LEAST_LOADS_A_THREAD = 2,
  // Each slice reads all the data. Past the first of these, splitting the cells is quicker. Where
  // that is not possible, past the others, so are atomics on device memory: one for each element,
  // or several.
  MOST_SLICES_BEFORE_SPLITTING = 2,
  MOST_SLICES = 4,
  MOST_SLICES_OF_SUMS = 7,
  // Of a sparse batch.
  LEAST_SPARSE_CELLS = 2048,
  MOST_SPARSE_ELEMENTS = 1 << 21,
  MOST_ELEMENTS_A_CELL = 64,
  SPARSE_THREADS = 256,
  SPARSE_SLOTS = 64, // of a warp
};

_Static_assert(sizeof(Batch) + sizeof(Split) + sizeof(Cells) + sizeof(GroupSource) +
                       sizeof(Operands) + MOST_NUMBERS_BESIDE_INPUTS * sizeof(uint64_t) +
                       MOST_CELL_ARGUMENT_BYTES <=
                   4096,
               "the parameters of a kernel have 4 KiB");

// Of a cell in shared memory, as ops/cell_sum.cuh and ops/cell_word.cuh have it with the least
// windows.
static unsigned least_words(const CellTotals *totals) {
  unsigned words = 0;
  for (const Total *total = totals->items; total < totals->items + totals->count; total++) {
    bool is_single = totals->loader->values[total->value] == F32;
    words += total->kind == TOTAL_MAGNITUDE  ? 0
             : total->kind <= TOTAL_NANS     ? 1
             : total->kind < TOTAL_COMBINED  ? 2 - is_single
             : total->kind == TOTAL_COMBINED ? 2
                                             : 3 - (is_single && total->kind != TOTAL_SQUARES);
  }
  return words;
}

static unsigned table_room(const Keyed *keyed) {
  return (unsigned)MIN(keyed->launcher->device->shared_per_block - STATIC_BYTES, MOST_TABLE_BYTES) /
         8 * 2;
}

// A table of all cells would take longer to clear and to drain than to fill. Many small blocks with
// small caches take such a batch.
static bool is_sparse(const Keyed *keyed) {
  uint64_t cells = keyed->cells.cells;
  return keyed->job->tuning.block_threads == AUTO && cells >= LEAST_SPARSE_CELLS &&
         keyed->largest_batch <= MIN(MOST_ELEMENTS_A_CELL * cells, MOST_SPARSE_ELEMENTS);
}

// How a launch keeps its cells in shared memory.
typedef struct {
  unsigned words; // of a cell
  bool is_sparse;
  unsigned slices; // 0 if the cells are cached
  unsigned slots;  // of each warp's cache; 0 for as many as there is room for
  CellSplit split; // in place of either, if it has any parts
} Keeping;

// Segments and tiles come in runs, which suits a cache.
static Keeping keeping_for(const Keyed *keyed, int phase) {
  const Job *job = keyed->job;
  Keeping keeping = {least_words(&job->totals), .slices = 1};
  if (phase != PHASE_ADD)
    return keeping;
  unsigned places = table_room(keyed) / MAX(keeping.words, 1),
           fitting = places - MIN(places, WARP + 1);
  uint64_t slices = fitting ? quotient_up(MAX(keyed->cells.cells, 1), fitting) : UINT64_MAX;
  bool has_segments = job->grouping.kind == BY_OFFSETS;
  unsigned most = has_segments || job_has_axes(job) ? 1
                  : keeping.words > 1               ? MOST_SLICES_OF_SUMS
                                                    : MOST_SLICES;
  keeping.is_sparse = is_sparse(keyed);
  keeping.slices = slices <= most && !keeping.is_sparse ? (unsigned)slices : 0;
  keeping.slots = has_segments && job->totals.group_cells == 1 ? SLOTS_FOR_SEGMENTS
                  : keeping.is_sparse                          ? SPARSE_SLOTS
                                                               : 0;
  if (most > 1 && fitting && slices > MOST_SLICES_BEFORE_SPLITTING && !keeping.is_sparse)
    keeping.split = cell_split_plan(job, keyed->cells.cells, fitting, table_room(keyed));
  return keeping;
}

static Variant variant_for(const Keyed *keyed, int phase, Keeping keeping) {
  const Job *job = keyed->job;
  const Tuning *tuning = &job->tuning;
  unsigned words = keeping.words, slices = keeping.slices;
  // Many totals need the registers, and make long code. So does the search for segments.
  unsigned usual_threads = keeping.is_sparse ? SPARSE_THREADS
                           : words <= 6      ? (job->grouping.kind == BY_OFFSETS ? 640 : 768)
                           : words <= 20     ? 512
                                             : 256;
  unsigned threads = tuned_or(tuning->block_threads, usual_threads);
  int loads = tuning->items_per_thread != AUTO ? tuning->items_per_thread
              : type_size(job->type) == 1 || words > 20 || keeping.is_sparse
                  ? 1
                  : job_loads(job, type_size(job->type) == 2 || words > 6 ? 2 : 4);
  unsigned table_words = phase == PHASE_ADD ? table_room(keyed) : 0;
  if (!slices && keeping.slots)
    table_words = MIN(table_words, threads / WARP * keeping.slots * (words + 2));
  return (Variant){job->op->cells->kernel,
                   threads,
                   (unsigned)loads,
                   table_words * (unsigned)sizeof(uint32_t),
                   {{"PHASE", phase},
                    {"CACHED", !slices},
                    {"SLICED", slices > 1},
                    {"TABLE_WORDS", (int)table_words},
                    {"ITEMS_PER_THREAD", loads},
                    {"LEAST_BLOCKS", 1}},
                   .reads = true};
}

// Those of a launch. The first two are filled in last.
typedef struct {
  Cells cells;
  uint64_t of_op[MOST_CELL_ARGUMENT_BYTES / sizeof(uint64_t)];
  void *all[6];
} Arguments;

static Status launch_slices(const Job *job, Keeping keeping, Kernel *kernel, Batch batch,
                            Arguments *arguments, CUstream stream) {
  Cells *cells = &arguments->cells;
  Split none = {0};
  arguments->all[0] = &batch;
  arguments->all[1] = &none;
  uint64_t blocks =
      launcher_blocks(kernel, job, batch.count, keeping.is_sparse ? 1 : LEAST_LOADS_A_THREAD);
  for (uint64_t i = 0, launches = MAX(keeping.slices, 1); i < launches; i++) {
    cells->slice.first = (unsigned)(cells->cells * i / launches);
    cells->slice.count = (unsigned)(cells->cells * (i + 1) / launches) - cells->slice.first;
    TRY(kernel_launch(kernel, blocks, stream, arguments->all));
  }
  return OK;
}

// Without elements it only makes the pool grow, which takes a while.
static Status launch_parts(Keyed *keyed, SplitShape shape, Kernel *const kernels[2], Batch batch,
                           Arguments *arguments, CUstream stream) {
  Launcher *launcher = keyed->launcher;
  TRY(workspace_borrow(launcher, &launcher->scratch,
                       split_scratch_bytes(shape, batch.count ? batch.count : keyed->largest_batch),
                       stream));
  batch.scratch = launcher->scratch.memory;
  return workspace_return(&launcher->scratch, stream,
                          split_launch(keyed->job, shape, kernels, batch, stream, arguments->all));
}

Status cells_launch(Keyed *keyed, int phase, Batch batch, CUstream stream) {
  const Job *job = keyed->job;
  Launcher *launcher = keyed->launcher;
  Keeping keeping = keeping_for(keyed, phase);
  bool splits = keeping.split.shape.parts;
  // The kernel that adds comes first, so that it is the one that a plan reports.
  Variant wanted[2] = {variant_for(keyed, phase, keeping)};
  Kernel *kernels[LENGTH(wanted)];
  if (splits) {
    wanted[0] = cell_parts_variant(job, keeping.split, wanted->block_threads, table_room(keyed));
    wanted[1] = cell_split_variant(job, keeping.split);
  }
  if (phase == PHASE_ADD && (keeping.words + 1) * 2 * (wanted->block_threads / WARP) >
                                wanted->shared_bytes / sizeof(uint32_t))
    return REFUSE_SECTION(
        job->config, "kernel",
        "so many aggregates need more shared memory than %s has: lower block_threads",
        launcher->device->name);
  TRY(launcher_variants(launcher, job, wanted, LENGTH(wanted), kernels));
  if (!batch.count && !(splits && launcher->device->context))
    return OK;
  TRY(workspace_update_table(launcher, job, stream));
  Arguments arguments = {keyed->cells, .all = {NULL, NULL, &arguments.cells, &keyed->source,
                                               launcher_numbers(launcher, job), arguments.of_op}};
  if (job->op->cells->write_argument)
    job->op->cells->write_argument(job, launcher, arguments.of_op);
  batch.sync = launcher->sync;
  return splits ? launch_parts(keyed, keeping.split.shape, (Kernel *[]){kernels[1], kernels[0]},
                               batch, &arguments, stream)
                : launch_slices(job, keeping, *kernels, batch, &arguments, stream);
}

Status cells_launch_carry(Keyed *keyed, CUstream stream) {
  Kernel *kernel;
  TRY(launcher_helper(keyed->launcher, "carry", U8, &kernel));
  return kernel_launch(kernel, keyed->cells.cells / kernel->block_threads + 1, stream,
                       (void *[]){&keyed->cells});
}
