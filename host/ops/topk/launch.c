// Sizes and launches the kernels that find the lists of one box.
#include "host/array/boxes.h"
#include "host/base/rounding.h"
#include "host/engine/quantiles/ordering.h"
#include "host/engine/transpose.h"
#include "host/engine/workspace.h"
#include "host/ops/topk/topk.h"
#include "kernels/common/sample.h"

enum {
  USUAL_THREADS = 256,
  TILE_KEY_BYTES = 64, // that a thread has of a tile
  LIST_LOADS = 8,
  MOST_SPARE = 512,       // entries that gather before they are thinned out or moved
  STATIC_BYTES = 4 << 10, // of topk's other shared memory
  HUGE_GROUP = 1 << 24,   // elements
  LONG_PIECE = 1 << 16,   // vectors, for which twice as many threads are quicker
  // Each piece must find its own limit, so there are no more than can run at once.
  THREADS_A_MULTIPROCESSOR = 1024,
  LEAST_TILES_A_PIECE = 4,
  LEAST_ELEMENTS_AN_ENTRY = 64, // of a piece, which keeps the lists of all pieces small
  SORT_THREADS = 1024,
  SORT_TILE_BYTES = 32 << 10,
  SAMPLED_AMONG_BEST = 1024, // so the limit is within a few percent
  LEAST_STRIDE = 64,
  SAMPLES_A_THREAD = 4,
  // For a thread to take a group, or a piece of one.
  MOST_IN_THREAD_LIST = 16,
  LONGEST_ROW_FOR_THREADS = 4096,
  LEAST_ROWS_FOR_THREADS = 1024,
  LEAST_IN_THREAD_PIECE = 64,
  MOST_MERGED_BY_THREAD = 128, // entries
  THREAD_TILE = 16,            // items
  LISTING_THREADS = 128,
};

enum { GATHER, GATHER_LISTS, FIND_LIMIT, SORT, RECORDS, TRANSPOSE, KERNELS };

typedef struct {
  const Job *job;
  Launcher *launcher;
  const Box *box;
  Strip *strip; // NULL unless the box is its rows
  const Targets *targets;
  CUstream stream;
  KeyFormat format;
  GroupReads reads;
  Kernel *kernels[KERNELS];
  TopPass pass;
  TopRound of_sample;                   // its stride is 0 if there is no sample
  bool takes_threads[GATHER_LISTS + 1]; // for a piece, instead of blocks
} Listing;

static size_t entry_bytes(const Listing *listing) { return 2 * key_bytes(listing->format); }
static bool is_long(const Listing *listing) {
  // Each of a huge group's many pieces would have to find as long a list.
  return listing->pass.k > MOST_IN_SHARED_LIST >> (listing->box->size >= HUGE_GROUP);
}
static unsigned sort_tile(const Listing *listing) {
  return SORT_TILE_BYTES / (unsigned)entry_bytes(listing);
}

static unsigned usual_loads(const Listing *listing) {
  size_t loads = TILE_KEY_BYTES / key_bytes(listing->format) / listing->reads.vector;
  return (unsigned)job_loads(listing->job, (int)MAX(loads, 1));
}

// A short group gets fewer threads and loads. Those are also given up if a tile would not fit.
static Variant gather_variant(const Listing *listing, bool reads_lists) {
  const Tuning *tuning = &listing->job->tuning;
  unsigned loads = LIST_LOADS, threads = USUAL_THREADS, width = 1;
  if (!reads_lists) {
    unsigned vectors = power_of_two_up(listing->reads.vectors);
    unsigned most_threads = USUAL_THREADS << (!is_long(listing) && vectors > LONG_PIECE);
    width = listing->reads.vector;
    loads = tuned_or(tuning->items_per_thread, usual_loads(listing));
    threads = tuned_or(tuning->block_threads,
                       MIN(MAX(power_of_two_up(vectors / loads), WARP_THREADS), most_threads));
    loads = MIN(loads, quotient_up(vectors, threads));
  }
  unsigned room = is_long(listing) ? 0 : power_of_two_up(MAX(listing->pass.k, WARP_THREADS));
  unsigned slack = is_long(listing) ? MOST_SPARE : room + MIN(room * 3 / 2, MOST_SPARE);
  size_t most =
      (size_t)(listing->launcher->device->shared_per_block - STATIC_BYTES) / entry_bytes(listing);
  while ((size_t)threads * loads * width + slack + room > most)
    if (loads > 1)
      loads--;
    else
      threads -= WARP_THREADS;
  Variant variant = ordering_variant("topk", threads, 0, listing->format);
  variant.shared_bytes = (threads * loads * width + slack + room) * (unsigned)entry_bytes(listing);
  group_reads_define(&variant, listing->reads, loads);
  variant_define(&variant, "FROM_LISTS", reads_lists);
  variant_define(&variant, "LONG_LIST", is_long(listing));
  variant_define(&variant, "SLACK", (int)slack);
  variant_define(&variant, "LEAST_BLOCKS", (int)MIN(MOST_BLOCK_THREADS / threads, 16));
  return variant;
}

static unsigned pieces_for(const Listing *listing, unsigned threads, unsigned loads) {
  unsigned each_multiprocessor = quotient_up(THREADS_A_MULTIPROCESSOR, threads) << is_long(listing);
  const Box *box = listing->box;
  unsigned blocks =
      tuned_or(listing->job->tuning.max_blocks,
               (unsigned)MAX(listing->launcher->device->multiprocessors, 1) * each_multiprocessor);
  unsigned tiles = listing->reads.vectors / MAX(threads * loads, 1);
  unsigned pieces = MIN(tiles / LEAST_TILES_A_PIECE, blocks / MAX(box->groups, 1));
  if (!is_long(listing))
    pieces = MIN(pieces, box->size / LEAST_ELEMENTS_AN_ENTRY / listing->pass.k);
  return MAX(pieces, 1);
}

static bool suits_threads(const Listing *listing) {
  const Box *box = listing->box;
  return listing->pass.k <= MOST_IN_THREAD_LIST &&
         (box_is_of_columns(box) ||
          (box->size <= LONGEST_ROW_FOR_THREADS && box->groups >= LEAST_ROWS_FOR_THREADS));
}

// Of a multiprocessor. Long lists and wide keys need more registers.
static unsigned listing_threads(const Listing *listing) {
  bool is_wide = key_bytes(listing->format) > 4 || job_element_bytes(listing->job) > 4;
  return is_wide ? 384 : listing->pass.k > 4 ? 640 : 768;
}

static Variant thread_variant(const Listing *listing, bool reads_lists) {
  // Larger blocks would lack the registers.
  unsigned threads =
      MIN(tuned_or(listing->job->tuning.block_threads, LISTING_THREADS), 2 * LISTING_THREADS);
  unsigned loads =
      MIN(THREAD_TILE / listing->reads.vector, power_of_two_up(listing->reads.vectors));
  Variant variant = ordering_variant("topk_threads", threads, 0, listing->format);
  group_reads_define(&variant, listing->reads, reads_lists ? LIST_LOADS : loads);
  variant_define(&variant, "FROM_LISTS", reads_lists);
  variant_define(&variant, "LIST_LENGTH", (int)power_of_two_up(listing->pass.k));
  variant_define(&variant, "LEAST_BLOCKS", (int)MIN(listing_threads(listing) / threads, 16));
  return variant;
}

static unsigned thread_pieces(const Listing *listing) {
  const Box *box = listing->box;
  unsigned threads =
      (unsigned)MAX(listing->launcher->device->multiprocessors, 1) * listing_threads(listing);
  unsigned least = MAX(LEAST_IN_THREAD_PIECE, LEAST_ELEMENTS_AN_ENTRY * listing->pass.k / 2);
  return MAX(MIN(threads / MAX(box->groups, 1), box->size / least), 1);
}

static Variant records_variant(void) {
  return (Variant){"topk_records", USUAL_THREADS, .items_per_thread = 1};
}

static Status build(Listing *listing) {
  bool *takes_threads = listing->takes_threads;
  takes_threads[GATHER] = suits_threads(listing);
  Variant wanted[KERNELS] = {(*takes_threads ? thread_variant : gather_variant)(listing, false)};
  listing->pass.pieces = *takes_threads
                             ? thread_pieces(listing)
                             : pieces_for(listing, wanted->block_threads, wanted->items_per_thread);
  takes_threads[GATHER_LISTS] =
      *takes_threads && listing->pass.pieces * listing->pass.k <= MOST_MERGED_BY_THREAD;
  if (is_long(listing)) {
    wanted[FIND_LIMIT] = ordering_variant("topk_limit", USUAL_THREADS, 0, listing->format);
    group_reads_define(&wanted[FIND_LIMIT], listing->reads, usual_loads(listing));
    wanted[SORT] = ordering_variant("topk_sort", SORT_THREADS, 0, listing->format);
    group_reads_define(&wanted[SORT], listing->reads, 1);
    variant_define(&wanted[SORT], "SORT_TILE", (int)sort_tile(listing));
  } else if (listing->pass.pieces > 1) {
    wanted[GATHER_LISTS] =
        (takes_threads[GATHER_LISTS] ? thread_variant : gather_variant)(listing, true);
  }
  if (listing->targets->records)
    wanted[RECORDS] = records_variant();
  if (listing->strip)
    wanted[TRANSPOSE] = transpose_variant();
  return launcher_variants(listing->launcher, listing->job, wanted, KERNELS, listing->kernels);
}

static Status launch_gather(Listing *listing, int which, TopPass pass) {
  Kernel *kernel = listing->kernels[which];
  uint64_t pieces = (uint64_t)listing->box->groups * pass.pieces;
  return kernel_launch_tasks(
      kernel, quotient_up(pieces, listing->takes_threads[which] ? kernel->block_threads : 1),
      listing->stream,
      (void *[]){(void *)listing->box, &pass, (void *)&listing->targets->outputs,
                 launcher_numbers(listing->launcher, listing->job)});
}

// The best of all pieces are read as a group is, until one block has them all.
static Status find_short_lists(Listing *listing, char *lists[2]) {
  TopPass pass = listing->pass;
  for (int level = 0;; level++) {
    pass.to = pass.pieces > 1 ? lists[level % 2] : NULL;
    TRY(launch_gather(listing, level ? GATHER_LISTS : GATHER, pass));
    if (!pass.to)
      return OK;
    unsigned each = MAX(2 * listing->kernels[GATHER_LISTS]->block_threads * LIST_LOADS, 8 * pass.k);
    pass.from = pass.to;
    pass.from_length = pass.pieces * pass.k;
    pass.pieces = MAX(pass.from_length / each, 1);
  }
}

static double with_margin(double count) { return count + SAMPLE_MARGIN * (sqrt(count) + 2); }

static void size_long_lists(Listing *listing) {
  unsigned k = listing->pass.k, size = listing->box->size;
  unsigned stride = MAX(MAX(k / SAMPLED_AMONG_BEST, size / USUAL_SAMPLE), LEAST_STRIDE);
  unsigned least = (unsigned)with_margin((double)k / stride), most = least + least / 32 + 1;
  double capacity = with_margin(most) * stride;
  bool samples = 4 * capacity <= size;
  listing->of_sample = (TopRound){.least = least, most, samples ? stride : 0};
  listing->pass.capacity = samples ? (unsigned)capacity : MIN(k + k / 8, size);
}

static Status launch_digits(Listing *listing, TopPass pass, TopRound round, unsigned top,
                            unsigned bottom) {
  for (round.shift = top; round.shift > bottom;) {
    round.bits = MIN(round.shift - bottom, LIMIT_DIGIT);
    if (round.is_of_index)
      round.known_index = (unsigned)(~0ULL << MIN(round.shift, 32));
    else
      round.known_key = top_bits(top - round.shift);
    round.shift -= round.bits;
    TRY(kernel_launch(listing->kernels[FIND_LIMIT], (uint64_t)listing->box->groups * pass.pieces,
                      listing->stream,
                      (void *[]){(void *)listing->box, &pass, &round,
                                 launcher_numbers(listing->launcher, listing->job)}));
  }
  return OK;
}

static Status gather_within_limit(Listing *listing, TopPass pass, TopRound round) {
  unsigned size = listing->box->size, width = 8 * (unsigned)key_bytes(listing->format);
  TopPass finding = pass;
  finding.pieces =
      round.stride ? quotient_up(size / round.stride, (uint64_t)SAMPLES_A_THREAD * USUAL_THREADS)
                   : pieces_for(listing, USUAL_THREADS, usual_loads(listing));
  TRY(launch_digits(listing, finding, round, width, width - listing->format.bits));
  round.known_key = top_bits(width);
  round.is_of_index = true;
  TRY(launch_digits(listing, finding, round, 32 - (unsigned)__builtin_clz(size), 0));
  return launch_gather(listing, GATHER, pass);
}

static Status launch_sort(Listing *listing, TopPass pass, int phase, unsigned run) {
  pass.pieces =
      quotient_up(phase == SORT_DELIVER ? pass.order.length : pass.capacity, sort_tile(listing));
  return kernel_launch_tasks(
      listing->kernels[SORT], (uint64_t)listing->box->groups * pass.pieces, listing->stream,
      (void *[]){(void *)listing->box, &pass, &phase, &run, (void *)&listing->targets->outputs,
                 launcher_numbers(listing->launcher, listing->job)});
}

// The launches for the limit of all elements do nothing where that of the sample has served.
static Status find_long_lists(Listing *listing, char *lists[2]) {
  TopPass pass = listing->pass;
  pass.to = lists[0];
  TRY(CUDA(MemsetD8Async, device_address(pass.searches), 0,
           listing->box->groups * sizeof(TopSearch), listing->stream));
  if (listing->of_sample.stride)
    TRY(gather_within_limit(listing, pass, listing->of_sample));
  pass.stage = LIMIT_OF_ALL;
  TRY(gather_within_limit(listing, pass, (TopRound){.least = pass.k, pass.capacity}));
  pass.from = lists[0];
  TRY(launch_sort(listing, pass, SORT_TILES, 0));
  for (unsigned run = sort_tile(listing); run < pass.capacity; run *= 2) {
    pass.to = lists[pass.from == lists[0]];
    TRY(launch_sort(listing, pass, SORT_MERGE, run));
    pass.from = pass.to;
  }
  return launch_sort(listing, pass, SORT_DELIVER, 0);
}

static Status launch_records(Kernel *kernel, const Box *box, TopPass pass, int phase,
                             const void *records, const Outputs *outputs, CUstream stream) {
  return kernel_launch(kernel, (uint64_t)box->groups * pass.order.length / USUAL_THREADS + 1,
                       stream,
                       (void *[]){(void *)box, &pass, &phase, (void *)&records, (void *)outputs});
}

// Where each part of the scratch begins.
enum { FIRST_LISTS, SECOND_LISTS, SEARCHES, OWN_RECORDS, MERGED_RECORDS, ROWS, SCRATCH_END };

static void lay_out(const Listing *listing, size_t starts[SCRATCH_END + 1]) {
  const TopPass *pass = &listing->pass;
  size_t entries = is_long(listing)   ? pass->capacity
                   : pass->pieces > 1 ? (size_t)pass->pieces * pass->k
                                      : 0;
  bool has_records = listing->targets->records;
  const size_t of_group[] = {[FIRST_LISTS] = entries * entry_bytes(listing),
                             [SECOND_LISTS] =
                                 entries / (is_long(listing) ? 1 : 8) * entry_bytes(listing),
                             [SEARCHES] = is_long(listing) ? sizeof(TopSearch) : 0,
                             [OWN_RECORDS] = has_records ? top_record_bytes(pass->k) : 0,
                             [MERGED_RECORDS] = has_records ? listing->job->record_bytes : 0};
  *starts = 0;
  for (size_t i = 0; i < ROWS; i++)
    starts[i + 1] = starts[i] + in_lines(of_group[i] * listing->box->groups);
  starts[SCRATCH_END] = starts[ROWS] + (listing->strip ? listing->strip->bytes : 0);
}

static Status launch_all(Listing *listing, char *scratch, const size_t *starts) {
  const Targets *targets = listing->targets;
  char *lists[2] = {0};
  if (scratch) {
    lists[0] = scratch + starts[FIRST_LISTS];
    lists[1] = scratch + starts[SECOND_LISTS];
    listing->pass.searches = (TopSearch *)(scratch + starts[SEARCHES]);
    listing->pass.records = targets->records ? scratch + starts[OWN_RECORDS] : NULL;
  }
  if (listing->strip)
    TRY(transpose_launch(listing->kernels[TRANSPOSE], listing->strip, scratch + starts[ROWS],
                         listing->stream));
  TRY(is_long(listing) ? find_long_lists(listing, lists) : find_short_lists(listing, lists));
  for (int phase = RECORDS_MERGE; listing->pass.records && phase <= RECORDS_COPY; phase++) {
    listing->pass.to = scratch + starts[MERGED_RECORDS];
    TRY(launch_records(listing->kernels[RECORDS], listing->box, listing->pass, phase,
                       targets->records, &targets->outputs, listing->stream));
  }
  return OK;
}

// With a strip, the box is its rows.
static Status launch_listing(const Job *job, Launcher *launcher, const Box *box, Strip *strip,
                             const Targets *targets, bool only_builds, CUstream stream) {
  TopOrder order = top_order(job);
  Listing listing = {job,
                     launcher,
                     box,
                     strip,
                     targets,
                     stream,
                     ((const TopK *)job->options)->format,
                     group_reads_of(job, box, true),
                     .pass = {order, .k = MIN(order.length, box->size)}};
  TRY(build(&listing));
  if (!launcher->device->context)
    return OK;
  if (is_long(&listing))
    size_long_lists(&listing);
  size_t starts[SCRATCH_END + 1];
  lay_out(&listing, starts);
  TRY(workspace_borrow(launcher, &launcher->scratch, starts[SCRATCH_END], stream));
  return workspace_return(&launcher->scratch, stream,
                          only_builds ? OK
                                      : launch_all(&listing, launcher->scratch.memory, starts));
}

Status topk_launch_box(const Job *job, Launcher *launcher, const Box *box, const Targets *targets,
                       bool only_builds, CUstream stream) {
  unsigned strips =
      top_order(job).length > MOST_IN_THREAD_LIST ? transpose_strip_count(job, box) : 0;
  for (unsigned i = 0; i < strips; i++) {
    Strip strip = transpose_strip(job, box, i, strips);
    TRY(launch_listing(job, launcher, &strip.rows, &strip, targets, only_builds, stream));
  }
  return strips ? OK : launch_listing(job, launcher, box, NULL, targets, only_builds, stream);
}

Status topk_launch_finish(const Job *job, Launcher *launcher, Outputs outputs, const void *records,
                          Slab slab, CUstream stream) {
  Variant wanted = records_variant();
  Kernel *kernel;
  TRY(launcher_variants(launcher, job, &wanted, 1, &kernel));
  for (uint64_t done = 0; done < slab.groups && job->lists.length; done += MOST_IN_BOX) {
    Box groups = {.first_group = (long long)(slab.first_group + done),
                  .groups = (unsigned)MIN(slab.groups - done, MOST_IN_BOX)};
    TRY(launch_records(kernel, &groups, (TopPass){.order = top_order(job)}, RECORDS_FINISH,
                       records ? (const char *)records + done * job->record_bytes : NULL, &outputs,
                       stream));
  }
  return OK;
}
