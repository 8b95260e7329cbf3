// Launches the kernels of a reduction by groups.
#include "host/engine/box_work.h"
#include "host/ops/reduce/reduce.h"

enum { GROUP_THREADS = 256, REDO_THREADS = 512, RECORD_THREADS = 128 };

// Of the value that has most. The values of a team are merged one after another.
static unsigned merged_bytes(const Reduce *reduce) {
  unsigned most = 0;
  for (unsigned i = 0; i < reduce->value_count; i++)
    most = MAX(most, member_offset(reduce->values[i].part_members, EXACT_SUM));
  return most;
}

// Roughly.
static unsigned registers_of(const Reduce *reduce, const ReducedValue *value) {
  static const unsigned char usual[] = {
      [COUNTS] = 2, [INTEGER_SUM] = 2, [FAST_SUM] = 2, [MOMENTS] = 6,
      [LEAST] = 2,  [GREATEST] = 2,    [COMBINED] = 2, [SQUARES] = 2,
      [LOWEST] = 1, [HIGHEST] = 1,     [LARGEST] = 1,  [BRACKET] = 6};
  const Loader *loader = &reduce->loader;
  unsigned registers = 0;
  for (unsigned member = 0; member < LENGTH(usual); member++)
    registers += (value->part_members >> member & 1) * usual[member];
  // The sums of narrow integers take one register each.
  if (type_size(loader->element) <= 2 && !type_is_real(value->type) && !loader->map.steps)
    registers -= value_has(value, INTEGER_SUM) + 2 * value_has(value, MOMENTS);
  if (value->part_members >> TRUTH_VALUES & 1 && value->ops == OP_SUM)
    return registers - 1;
  bool is_wide = loader->map.steps ? value->type != F32 : type_size(loader->element) == 8;
  return is_wide ? 2 * registers : MAX(registers, 1);
}

static Demands demands(const Job *job, const Device *device, const Box *box) {
  const Reduce *reduce = job->options;
  unsigned registers = 0;
  for (unsigned i = 0; i < reduce->value_count; i++)
    registers += registers_of(reduce, &reduce->values[i]);
  registers += 2 * reduce->loader.group_values.count;
  // Several values take turns with the registers that one's expression needs.
  bool is_one = reduce->value_count == 1;
  // But narrow elements are all widened at once for them, which would spill beside the moments.
  if (!is_one && reduce_has(reduce, MOMENTS) && type_size(reduce->loader.element) == 2)
    registers += 8;
  // So would the pairs of f32 that stand in for f64.
  if (!is_one && job_avoids_f64(job, device) && !box_is_of_columns(box))
    registers += 24;
  return (Demands){GROUP_THREADS,
                   registers,
                   .merges_slowly = reduce_has(reduce, MOMENTS) || !is_one,
                   .has_expressions =
                       reduce->loader.where.steps || (reduce->loader.map.steps && is_one),
                   .partial_bytes = MAX(reduce->part_bytes, 1),
                   .redo_lists = reduce_has(reduce, EXACT_SUM) ? reduce->value_count : 0};
}

static Status launch(const Job *job, Launcher *launcher, BoxLaunch *launch, CUstream stream) {
  enum { READ, MERGE, REDO, STAGES };
  const Reduce *reduce = job->options;
  Variant wanted[STAGES] = {box_launch_variant(job, launch, "reduce_groups", GROUP_THREADS)};
  unsigned threads = wanted[READ].block_threads;
  wanted[READ].shared_bytes =
      schedule_stage_bytes(&launch->schedule, threads) +
      (launch->schedule.columns || launch->schedule.staged ? threads * merged_bytes(reduce) : 0);
  if (wanted[READ].shared_bytes > (unsigned)launcher->device->shared_per_block)
    return REFUSE_SECTION(
        job->config, "kernel",
        "these ops need %u bytes of shared memory, and %s has %d: lower block_threads",
        wanted[READ].shared_bytes, launcher->device->name, launcher->device->shared_per_block);
  int many = launch->boxes.count > 1;
  if (launch->boxes.totals[MERGE_TASKS])
    wanted[MERGE] = (Variant){"reduce_merge", MERGE_THREADS, 1,
                              MERGE_THREADS * merged_bytes(reduce), .macros = {{"MANY", many}}};
  if (reduce_has(reduce, EXACT_SUM))
    wanted[REDO] = (Variant){"reduce_redo",         REDO_THREADS,     1,
                             DIGIT_BYTES_PER_BLOCK, {{"MANY", many}}, .reads = true};
  Kernel *kernels[STAGES];
  TRY(launcher_variants(launcher, job, wanted, STAGES, kernels));
  if (launch->only_builds)
    return OK;

  void *arguments[] = {&launch->boxes, &launch->targets, (void *)&reduce->values->of_group,
                       launcher_numbers(launcher, job)};
  TRY(box_launch_tasks(kernels[READ], launch, TASKS, 1, stream, arguments));
  if (kernels[MERGE])
    TRY(box_launch_tasks(kernels[MERGE], launch, MERGE_TASKS, reduce->value_count, stream,
                         arguments));
  return kernels[REDO] ? kernel_launch(kernels[REDO],
                                       launch->boxes.totals[TASKS] + launch->boxes.totals[GROUPS],
                                       stream, arguments)
                       : OK;
}

static Status launch_finish(const Job *job, Launcher *launcher, Outputs outputs,
                            const void *records, Slab slab, CUstream stream) {
  Kernel *kernel;
  TRY(launcher_variants(launcher, job,
                        &(Variant){"reduce_records", RECORD_THREADS, .items_per_thread = 1}, 1,
                        &kernel));
  const Reduce *reduce = job->options;
  uint64_t record_bytes = job->record_bytes;
  for (const ReducedValue *value = reduce->values;
       slab.groups && value < reduce->values + reduce->value_count; value++) {
    const char *own = records ? (const char *)records + value->record_offset : NULL;
    TRY(kernel_launch(kernel, slab.groups / RECORD_THREADS + 1, stream,
                      (void *[]){&outputs, (void *)&value->of_group, (void *)&own, &record_bytes,
                                 &slab.first_group, &slab.groups}));
  }
  return OK;
}

static void finish(const Job *job, const Outputs *outputs, const void *record, uint64_t group) {
  const Reduce *reduce = job->options;
  for (const ReducedValue *value = reduce->values; value < reduce->values + reduce->value_count;
       value++)
    reduce_finish_record(outputs, value->of_group,
                         record ? (const char *)record + value->record_offset : NULL, group);
}

const GroupOp reduce_group_op = {
    .add = reduce_add_stretch,
    .merge = reduce_merge_records,
    .finish = finish,
    .demands = demands,
    .launch = launch,
    .launch_finish = launch_finish,
    .derive = reduce_derive,
    .annotate = reduce_annotate_groups,
};
