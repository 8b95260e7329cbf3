// Launches the kernels of a reduction by groups.
#include "host/engine/box_work.h"
#include "host/ops/reduce/reduce.h"

enum { GROUP_THREADS = 256, REDO_THREADS = 512, RECORD_THREADS = 128 };

static unsigned part_bytes(const Job *job) {
  return member_offset(((const Reduce *)job->options)->part_members, EXACT_SUM);
}

// Roughly.
static unsigned registers_of(const Reduce *reduce) {
  static const unsigned char usual[] = {
      [COUNTS] = 2, [INTEGER_SUM] = 2, [FAST_SUM] = 2, [MOMENTS] = 6,
      [LEAST] = 2,  [GREATEST] = 2,    [COMBINED] = 2, [SQUARES] = 2,
      [LOWEST] = 1, [HIGHEST] = 1,     [LARGEST] = 1,  [BRACKET] = 6};
  const Loader *loader = &reduce->loader;
  unsigned registers = 0;
  for (unsigned member = 0; member < LENGTH(usual); member++)
    registers += (reduce->part_members >> member & 1) * usual[member];
  // The sums of narrow integers take one register each.
  if (type_size(loader->element) <= 2 && !type_is_real(loader->value) && !loader->map.steps)
    registers -= reduce_has(reduce, INTEGER_SUM) + 2 * reduce_has(reduce, MOMENTS);
  bool is_wide = type_size(loader->element) == 8 || (loader->map.steps && loader->value != F32);
  return is_wide ? 2 * registers : MAX(registers, 1);
}

static Demands demands(const Job *job, const Device *device, const Box *box) {
  (void)device;
  (void)box;
  const Reduce *reduce = job->options;
  return (Demands){GROUP_THREADS,
                   registers_of(reduce),
                   .merges_slowly = reduce_has(reduce, MOMENTS),
                   .has_expressions = reduce->loader.where.steps || reduce->loader.map.steps,
                   .partial_bytes = MAX(part_bytes(job), 1),
                   .may_redo = reduce_has(reduce, EXACT_SUM)};
}

static Status launch(const Job *job, Launcher *launcher, BoxLaunch *launch, CUstream stream) {
  enum { READ, MERGE, REDO, STAGES };
  const Reduce *reduce = job->options;
  Variant wanted[STAGES] = {box_launch_variant(job, launch, "reduce_groups", GROUP_THREADS)};
  unsigned threads = wanted[READ].block_threads;
  wanted[READ].shared_bytes =
      schedule_stage_bytes(&launch->schedule, threads) +
      (launch->schedule.columns || launch->schedule.staged ? threads * part_bytes(job) : 0);
  if (wanted[READ].shared_bytes > (unsigned)launcher->device->shared_per_block)
    return REFUSE_SECTION(
        job->config, "kernel",
        "these ops need %u bytes of shared memory, and %s has %d: lower block_threads",
        wanted[READ].shared_bytes, launcher->device->name, launcher->device->shared_per_block);
  int many = launch->boxes.count > 1;
  if (launch->boxes.totals[MERGE_TASKS])
    wanted[MERGE] = (Variant){
        "reduce_merge", MERGE_THREADS, 1, MERGE_THREADS * part_bytes(job), {{"MANY", many}}};
  if (reduce_has(reduce, EXACT_SUM))
    wanted[REDO] =
        (Variant){"reduce_redo", REDO_THREADS, 1, DIGIT_BYTES_PER_BLOCK, {{"MANY", many}}};
  Kernel *kernels[STAGES];
  TRY(launcher_variants(launcher, job, wanted, STAGES, kernels));
  if (launch->only_builds)
    return OK;

  void *arguments[] = {&launch->boxes, &launch->targets, (void *)&reduce->of_group,
                       (void *)job->code.numbers};
  TRY(box_launch_tasks(kernels[READ], launch, TASKS, stream, arguments));
  if (kernels[MERGE])
    TRY(box_launch_tasks(kernels[MERGE], launch, MERGE_TASKS, stream, arguments));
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
  uint64_t record_bytes = job->record_bytes;
  return slab.groups ? kernel_launch(kernel, slab.groups / RECORD_THREADS + 1, stream,
                                     (void *[]){&outputs, &((Reduce *)job->options)->of_group,
                                                (void *)&records, &record_bytes, &slab.first_group,
                                                &slab.groups})
                     : OK;
}

static void finish(const Job *job, const Outputs *outputs, const void *record, uint64_t group) {
  reduce_finish_record(outputs, ((const Reduce *)job->options)->of_group, record, group);
}

const GroupOp reduce_group_op = {
    .add = reduce_add_stretch,
    .merge = reduce_merge_records,
    .finish = finish,
    .demands = demands,
    .launch = launch,
    .launch_finish = launch_finish,
    .annotate = reduce_annotate_groups,
};
