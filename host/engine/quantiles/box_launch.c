// Picks the kernel for the quantiles of a box: a thread for each short group, or else a block.
#include "host/array/boxes.h"
#include "host/base/rounding.h"
#include "host/engine/quantiles/boxes.h"
#include "host/engine/workspace.h"

enum {
  SORTING_THREADS = 128,
  SORTED_BYTES = 256,   // of keys that a thread sorts; twice that for columns, which suit no block
  RESIDENT_BYTES = 128, // of keys in each thread of a block
  MOST_SORTED_BYTES = 32 << 10, // in a block's shared memory
  FEW_QUANTILES = 4,            // for more, one sort is quicker than a selection for each
  MOST_FOR_ONE_BLOCK = 1 << 17, // elements, if most multiprocessors would idle meanwhile
  ENOUGH_GROUPS = 128,
  REREAD_LOADS = 4,
  ENOUGH_COLUMNS = 1024, // that blocks of 32 keep the device busy
  FEW_FOR_COLUMNS = 8,   // quantiles, as above
};

bool quantiles_suit_boxes(const Job *job, const Groups *groups) {
  bool are_columns = groups->count > 1 && groups->axes[groups->rank - 1].tile == 1, all_suit = true;
  uint64_t most = groups->count >= ENOUGH_GROUPS && !are_columns ? MOST_IN_BOX : MOST_FOR_ONE_BLOCK;
  for (unsigned i = 0; i < job->quantiles.count; i++) {
    const Quantiles *wanted = &job->quantiles.items[i].wanted;
    all_suit &=
        groups->size <=
        (wanted->count <= FEW_QUANTILES ? most : MOST_SORTED_BYTES / key_bytes(wanted->format));
  }
  // Only a search has algorithms to choose from.
  return all_suit && (job_has_groups(job) || job->tuning.algorithm == AUTO);
}

static Variant for_threads(const Job *job, const Box *box, const OrderedValue *value) {
  // Larger blocks would lack the registers.
  unsigned threads = MIN(tuned_or(job->tuning.block_threads, SORTING_THREADS), 2 * SORTING_THREADS);
  Variant variant =
      ordering_variant("quantile_threads", threads, value->value, value->wanted.format);
  GroupReads reads = group_reads_of(job, box, false);
  group_reads_define(&variant, reads, power_of_two_up(reads.vectors));
  return variant;
}

static bool takes_columns(const Box *box, const OrderedValue *value) {
  return box_is_of_columns(box) && box->groups >= ENOUGH_COLUMNS &&
         value->wanted.count <= FEW_FOR_COLUMNS;
}

static Variant for_blocks(const Job *job, const Box *box, const OrderedValue *value) {
  GroupReads reads = group_reads_of(job, box, true);
  unsigned vector_bytes = reads.vector * (unsigned)key_bytes(value->wanted.format),
           most_loads = MAX(RESIDENT_BYTES / vector_bytes, 1);
  bool has_columns = takes_columns(box, value);
  unsigned sharers_a_warp = has_columns ? 1 : WARP_THREADS;
  unsigned warps = quotient_up(reads.vectors, (uint64_t)most_loads * sharers_a_warp);
  unsigned threads = tuned_or(job->tuning.block_threads,
                              MIN(power_of_two_up(warps) * WARP_THREADS, MOST_BLOCK_THREADS));
  unsigned loads = quotient_up(reads.vectors, (uint64_t)threads / WARP_THREADS * sharers_a_warp);
  bool is_resident = loads <= most_loads;
  uint64_t all_bytes = (uint64_t)loads * threads * vector_bytes;
  bool sorts = is_resident && !has_columns && value->wanted.count > FEW_QUANTILES &&
               all_bytes <= MOST_SORTED_BYTES * 3 / 2;
  bool is_long = !is_resident && !has_columns && value->wanted.count <= FEW_QUANTILES;
  // Two blocks on a multiprocessor take turns at reading.
  if (is_long && box->groups >= 4 * ENOUGH_GROUPS)
    threads = tuned_or(job->tuning.block_threads, MOST_BLOCK_THREADS / 2);
  Variant variant = ordering_variant(is_long ? "quantile_long" : "quantile_blocks", threads,
                                     value->value, value->wanted.format);
  variant.shared_bytes = sorts ? (unsigned)all_bytes : 0;
  group_reads_define(
      &variant, reads,
      is_resident ? loads : MIN(reads.vector > 1 ? REREAD_LOADS : 4 * REREAD_LOADS, most_loads));
  variant_define(&variant, "QUANTILES", is_long ? (int)value->wanted.count : 0);
  variant_define(&variant, "COLUMNS", has_columns);
  variant_define(&variant, "RESIDENT", is_resident);
  variant_define(&variant, "SORTS", sorts);
  variant_define(&variant, "LEAST_BLOCKS", (int)MIN(MOST_BLOCK_THREADS / threads, 16));
  return variant;
}

Status quantiles_launch_box(const Job *job, Launcher *launcher, const Box *box,
                            const Outputs *outputs, bool only_builds, CUstream stream) {
  for (unsigned i = 0; i < job->quantiles.count; i++) {
    const OrderedValue *value = &job->quantiles.items[i];
    bool is_short = box->size * key_bytes(value->wanted.format) <= (size_t)SORTED_BYTES
                                                                       << box_is_of_columns(box);
    Variant variant = is_short ? for_threads(job, box, value) : for_blocks(job, box, value);
    Kernel *kernel;
    TRY(launcher_variants(launcher, job, &variant, 1, &kernel));
    if (only_builds)
      continue;
    TRY(workspace_update_table(launcher, job, stream));
    Quantiles wanted = quantiles_on_device(job, launcher, value->wanted);
    TRY(kernel_launch_tasks(
        kernel,
        quotient_up(box->groups, is_short                    ? kernel->block_threads
                                 : takes_columns(box, value) ? WARP_THREADS
                                                             : 1),
        stream,
        (void *[]){(void *)box, &wanted, (void *)outputs, launcher_numbers(launcher, job)}));
  }
  return OK;
}
