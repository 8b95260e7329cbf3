#include "host/base/rounding.h"
#include "host/engine/box_work.h"
#include "host/engine/op.h"
#include "host/engine/workspace.h"

#include <stdlib.h>

enum {
  SMALL_SHARE = 64, // a box with less than one in so many elements is not worth a kernel of its own
  SMALL_BOX = 1 << 16, // nor is one with fewer elements than this, beside a larger
  // The ends of chunks cut slabs into boxes of any shape, and those with fewer elements are not
  // either.
  LEAST_FOR_RECORDS = 1 << 22,

};

typedef struct {
  Box *box;
  Schedule schedule;
  Demands demands;
  unsigned counts[NUMBERINGS];
} Scheduled;

static uint64_t elements_of(const Box *box) { return (uint64_t)box->groups * box->size; }

static int compare_schedules(const Scheduled *a, const Scheduled *b) {
  return memcmp(&a->schedule, &b->schedule, sizeof a->schedule);
}

// Large boxes come first, so that the launch ends on short tasks.
static int by_schedule_and_size(const void *left, const void *right) {
  const Scheduled *a = left, *b = right;
  int order = compare_schedules(a, b);
  return order                          ? order
         : a->box->size != b->box->size ? (a->box->size < b->box->size) * 2 - 1
                                        : (a->box > b->box) - (a->box < b->box);
}

static Scheduled schedule(ScheduleRequest request, Box *box) {
  Scheduled done = {box,
                    .demands = request.job->op->groups->demands(request.job, request.device, box)};
  request.demands = done.demands;
  done.schedule = box_schedule(&request, box, done.counts);
  return done;
}

static void schedule_all(ScheduleRequest request, Box *boxes, size_t count, Scheduled *all) {
  Box *largest = boxes;
  for (Box *box = boxes; box < boxes + count; box++) {
    request.elements += elements_of(box);
    largest = elements_of(box) > elements_of(largest) ? box : largest;
  }
  request.is_plain = request.has_records && elements_of(largest) < LEAST_FOR_RECORDS;
  Scheduled main = schedule(request, largest);
  ScheduleRequest plain = request;
  plain.is_plain = true;
  for (size_t i = 0; i < count; i++) {
    all[i] = schedule(request, &boxes[i]);
    if (elements_of(&boxes[i]) < MAX(elements_of(largest) / SMALL_SHARE, SMALL_BOX) &&
        compare_schedules(&all[i], &main))
      all[i] = schedule(plain, &boxes[i]);
  }
  qsort(all, count, sizeof *all, by_schedule_and_size);
}

// Numbers the first of these that can share a launch, and gives how many partial results they have.
static uint64_t gather_launch(const Scheduled *first, size_t count, BoxLaunch *launch) {
  Boxes *boxes = &launch->boxes;
  uint64_t partials = 0;
  unsigned rank = 0;
  *boxes = (Boxes){0};
  launch->schedule = first->schedule;
  launch->most_teams = 0;
  for (const Scheduled *each = first; each < first + count && !compare_schedules(each, first);
       each++, boxes->count++) {
    if (each > first && (boxes->totals[GROUPS] + each->counts[GROUPS] > MOST_IN_BOX ||
                         boxes->totals[TASKS] + each->counts[TASKS] > MOST_IN_BOX))
      break;
    Box *box = each->box;
    for (int numbering = 0; numbering < NUMBERINGS; numbering++) {
      box->firsts[numbering] = boxes->totals[numbering];
      boxes->totals[numbering] += each->counts[numbering];
    }
    box->first_partial = partials;
    partials += box->share.merge_lanes ? (uint64_t)box->groups * box->share.splits.value : 0;
    rank = MAX(rank, box->rank);
    launch->most_teams = MAX(launch->most_teams, box->share.teams.value);
  }
  boxes->entry_bytes = (unsigned)(offsetof(Box, axes) + rank * sizeof *first->box->axes);
  boxes->first = *first->box;
  return partials;
}

static Status send_table(Launcher *launcher, const Scheduled *first, Boxes *boxes, void *room,
                         CUstream stream) {
  size_t bytes = (size_t)boxes->count * boxes->entry_bytes;
  char *table = malloc(bytes);
  if (!table)
    return OUT_OF_MEMORY();
  for (size_t i = 0; i < boxes->count; i++)
    memcpy(table + i * boxes->entry_bytes, first[i].box, boxes->entry_bytes);
  Status status = workspace_send(launcher, table, bytes, &room, stream);
  boxes->table = room;
  free(table);
  return status;
}

static Status launch_some(const Job *job, Launcher *launcher, const Scheduled *first, size_t count,
                          BoxLaunch *launch, CUstream stream) {
  Boxes *boxes = &launch->boxes;
  size_t partial_bytes = gather_launch(first, count, launch) * first->demands.partial_bytes;
  size_t table_bytes = boxes->count > 1 ? in_lines((size_t)boxes->count * boxes->entry_bytes) : 0;
  size_t list_bytes = in_lines(boxes->totals[GROUPS] * sizeof(unsigned));
  size_t each_redo_bytes = list_bytes + in_lines(MOST_SHARED_SUMS * sizeof(SharedSum));
  size_t redo_bytes = first->demands.redo_lists * each_redo_bytes;
  if (!launcher->device->context)
    return job->op->groups->launch(job, launcher, launch, stream);
  TRY(workspace_borrow(launcher, &launcher->scratch, table_bytes + redo_bytes + partial_bytes,
                       stream));
  char *scratch = launcher->scratch.memory;
  Targets *targets = &launch->targets;
  targets->partials = scratch ? scratch + table_bytes + redo_bytes : NULL;
  if (redo_bytes) {
    char *list = scratch + table_bytes;
    targets->redo = (RedoList){
        (RedoCounts *)((char *)launcher->sync + offsetof(GridSync, redo_counts)),
        (SharedSum *)(list + list_bytes), (unsigned *)list, (unsigned *)(list + list_bytes)};
    targets->redo_bytes = each_redo_bytes;
  }
  Status status = table_bytes && !launch->only_builds
                      ? send_table(launcher, first, boxes, scratch, stream)
                      : OK;
  if (status == OK)
    status = job->op->groups->launch(job, launcher, launch, stream);
  return workspace_return(&launcher->scratch, stream, status);
}

Status boxes_launch(const Job *job, Launcher *launcher, Box *boxes, size_t count, BoxLaunch *launch,
                    CUstream stream) {
  Scheduled *all = calloc(count, sizeof *all);
  if (!all)
    return OUT_OF_MEMORY();
  schedule_all((ScheduleRequest){job, launcher->device, .has_records = launch->targets.records},
               boxes, count, all);
  Status status = OK;
  for (size_t done = 0; status == OK && done < count; done += launch->boxes.count)
    status = launch_some(job, launcher, all + done, count - done, launch, stream);
  free(all);
  return status;
}

Variant box_launch_variant(const Job *job, const BoxLaunch *launch, const char *name,
                           unsigned threads) {
  const Schedule *chosen = &launch->schedule;
  return (Variant){
      name, job->tuning.block_threads == AUTO ? threads : (unsigned)job->tuning.block_threads,
      (unsigned)chosen->loads,
      .macros = {{"MANY", launch->boxes.count > 1},
                 {"COLUMNS", chosen->columns},
                 {"STAGED", chosen->staged},
                 {"VECTOR", chosen->vector},
                 {"LOADS", chosen->loads},
                 {"TOGETHER", chosen->together},
                 {"SEGMENTED", chosen->segmented},
                 {"RAGGED", chosen->ragged},
                 {"FOLDED", chosen->folded},
                 {"LEAST_BLOCKS", chosen->least_blocks},
                 {"VARIANT", chosen->variant}},
      .reads = true};
}

// The hardware gives the next block to whichever multiprocessor is free, which evens out their
// speeds.
Status box_launch_tasks(Kernel *kernel, const BoxLaunch *launch, int numbering, unsigned rows,
                        CUstream stream, void **arguments) {
  unsigned blocks = (unsigned)MIN(launch->boxes.totals[numbering], kernel_most_blocks(kernel));
  return kernel_launch_grid(kernel, (unsigned[]){blocks, rows, 1}, stream, arguments);
}
