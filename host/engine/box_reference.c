// A box on the CPU. Its groups are gathered into stretches for the op; threads share the groups, or
// the elements of each if the groups are few.
#include "host/base/interrupt.h"
#include "host/base/pool.h"
#include "host/engine/box_work.h"
#include "host/engine/op.h"

#include <stdlib.h>

enum {
  MOST_AT_ONCE = 32, // columns, so that a line of memory is fetched once
  GATHERED = 2048,   // elements of each
  PITCH =
      GATHERED + 64, // from one to the next; a power of two would put all in one set of the cache
  MOST_RECORD_BYTES = 1 << 20, // of those at once
};

typedef struct {
  const Job *job;
  const GroupOp *op;
  size_t record_bytes;
  const Operands *operands;
  const Targets *targets;
  const Box *box;
  unsigned at_once;
  bool shares_elements;
  char *records; // `at_once` for each share
} BoxWork;

typedef struct {
  const BoxWork *work;
  char *records, *gathered;
  void *context;
} Worker;

static inline void gather_as(Type type, const Box *box, const Place *groups, unsigned count,
                             unsigned first, unsigned end, void *gathered) {
  const BoxAxis *run = &box->axes[0][REDUCED];
  for (unsigned i = first; i < end;) {
    long long offset = box_step(box, REDUCED, i, (Place){0}).offset;
    for (unsigned stop = MIN(end, i + run->length.value - i % run->length.value); i < stop;
         i++, offset += run->step.offset)
      for (unsigned group = 0; group < count; group++)
        set_bits_at(
            type, gathered, (size_t)group * PITCH + i - first,
            bits_at(type, box->data + (groups[group].offset + offset) * (long long)type_size(type),
                    0));
  }
}

// Of several inputs it is their indices that are gathered.
static void list_indices(size_t size, const Box *box, const Place *groups, unsigned count,
                         unsigned first, unsigned end, uint64_t *indices) {
  uint64_t start = ((uintptr_t)box->data - OPERANDS_ADDRESS) / size;
  for (unsigned i = first; i < end; i++) {
    long long offset = box_step(box, REDUCED, i, (Place){0}).offset;
    for (unsigned group = 0; group < count; group++)
      indices[(size_t)group * PITCH + i - first] =
          start + (uint64_t)(groups[group].offset + offset);
  }
}

static size_t gathered_size(const BoxWork *work) {
  return work->operands ? sizeof(uint64_t) : type_size(work->job->type);
}

static void gather(size_t size, const Box *box, const Place *groups, unsigned count, unsigned first,
                   unsigned end, void *gathered) {
  if (size == 1)
    gather_as(U8, box, groups, count, first, end, gathered);
  else if (size == 2)
    gather_as(U16, box, groups, count, first, end, gathered);
  else if (size == 4)
    gather_as(U32, box, groups, count, first, end, gathered);
  else
    gather_as(U64, box, groups, count, first, end, gathered);
}

// Elements `begin` to `end` of so many groups, into empty records.
static void add_groups(const Worker *worker, unsigned number, unsigned count, unsigned begin,
                       unsigned end) {
  const Job *job = worker->work->job;
  const Box *box = worker->work->box;
  size_t size = type_size(job->type);
  bool is_dense =
      box->size == box->axes[0][REDUCED].length.value && box->axes[0][REDUCED].step.offset == 1;
  const char *earlier = worker->work->targets->records;
  Place groups[MOST_AT_ONCE];
  for (unsigned i = 0; i < count; i++)
    groups[i] = box_group(box, number + i);
  memset(worker->records, 0, count * worker->work->record_bytes);
  for (unsigned first = begin, stop; first < end; first = stop) {
    stop = is_dense ? end : MIN(end, first + GATHERED);
    const Operands *operands = worker->work->operands;
    if (!is_dense && operands)
      list_indices(size, box, groups, count, first, stop, (uint64_t *)worker->gathered);
    else if (!is_dense)
      gather(size, box, groups, count, first, stop, worker->gathered);
    for (unsigned i = 0; i < count; i++) {
      const char *elements = is_dense ? box->data + (groups[i].offset + first) * (long long)size
                                      : worker->gathered + i * gathered_size(worker->work) * PITCH;
      worker->work->op->add(
          job, worker->context, worker->records + i * worker->work->record_bytes,
          &(Stretch){{elements, operands, !is_dense, .group = box_group_in_all(box, groups[i])},
                     stop - first,
                     box,
                     groups[i],
                     first,
                     earlier ? earlier + (size_t)groups[i].group * worker->work->record_bytes
                             : NULL});
    }
  }
}

static void deliver(const BoxWork *work, unsigned number, unsigned count, const char *records) {
  const Job *job = work->job;
  for (unsigned i = 0; i < count; i++, records += work->record_bytes) {
    uint64_t group = (uint64_t)box_group(work->box, number + i).group;
    if (work->targets->records)
      work->op->merge(job, work->targets->records + group * work->record_bytes, records);
    else
      work->op->finish(job, &work->targets->outputs, records, group);
  }
}

static Status take_share(const Worker *worker, unsigned begin, unsigned end) {
  const BoxWork *work = worker->work;
  if (work->shares_elements)
    add_groups(worker, 0, work->box->groups, begin, end);
  for (unsigned number = begin; !work->shares_elements && number < end; number += work->at_once) {
    unsigned count = MIN(work->at_once, end - number);
    TRY(interrupt_check());
    add_groups(worker, number, count, 0, work->box->size);
    deliver(work, number, count, worker->records);
  }
  return OK;
}

static Status run_share(void *context, size_t share, uint64_t begin, uint64_t end) {
  const BoxWork *work = context;
  const Job *job = work->job;
  Worker worker = {work, work->records + share * work->at_once * work->record_bytes,
                   .gathered = malloc(gathered_size(work) * work->at_once * PITCH)};
  uint64_t elements = (end - begin) * (work->shares_elements ? work->box->groups : work->box->size);
  Status status = !worker.gathered    ? OUT_OF_MEMORY()
                  : work->op->prepare ? work->op->prepare(job, work->targets->outputs.state,
                                                          elements, &worker.context)
                                      : OK;
  if (status == OK)
    status = take_share(&worker, (unsigned)begin, (unsigned)end);
  free(worker.context);
  free(worker.gathered);
  return status;
}

Status box_reference(const Job *job, const GroupOp *op, size_t record_bytes,
                     const Operands *operands, const Targets *targets, const Box *box) {
  BoxWork work = {job,
                  op,
                  record_bytes,
                  operands,
                  targets,
                  box,
                  (unsigned)MAX(MIN(MOST_RECORD_BYTES / record_bytes, MOST_AT_ONCE), 1),
                  .records = NULL};
  size_t shares = pool_shares((uint64_t)box->groups * box->size,
                              MAX(ELEMENTS_WORTH_A_THREAD, record_bytes / 16));
  work.shares_elements = box->groups <= work.at_once && shares > 1;
  work.at_once = MIN(work.at_once, box->groups);
  uint64_t shared = work.shares_elements ? box->size : box->groups;
  shares = MIN(shares, shared);
  if (!(work.records = calloc(shares * work.at_once, record_bytes)))
    return OUT_OF_MEMORY();
  Status status = pool_run(shares, shared, run_share, &work);
  for (size_t i = work.at_once; work.shares_elements && i < shares * work.at_once; i++)
    op->merge(job, work.records + i % work.at_once * record_bytes, work.records + i * record_bytes);
  if (work.shares_elements)
    deliver(&work, 0, box->groups, work.records);
  free(work.records);
  return status;
}
