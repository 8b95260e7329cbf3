#include "host/engine/transpose.h"

#include "host/array/boxes.h"
#include "host/base/rounding.h"

enum {
  THREADS = 256,
  SIDE = 64,
  MOST_STRIP_BYTES = 128 << 20,
  LEAST_COLUMNS = 16, // of a strip; with fewer, most of a square would be empty
  LEAST_ELEMENTS = 1 << 16,
};

static size_t row_bytes(const Job *job, const Box *box) {
  return in_lines((size_t)box->size * type_size(job->type));
}

unsigned transpose_strip_count(const Job *job, const Box *box) {
  size_t most = MOST_STRIP_BYTES / row_bytes(job, box);
  bool is_worth_it = box_is_of_columns(box) && box->size >= SIDE &&
                     MIN(box->groups, most) >= LEAST_COLUMNS &&
                     (uint64_t)box->groups * box->size >= LEAST_ELEMENTS;
  return is_worth_it && box->rank == 1 && !job_has_operands(job) ? quotient_up(box->groups, most)
                                                                 : 0;
}

Strip transpose_strip(const Job *job, const Box *box, unsigned number, unsigned count) {
  unsigned first = (unsigned)((uint64_t)box->groups * number / count),
           end = (unsigned)(box->groups * (number + 1ULL) / count);
  Place start = box_group(box, first);
  Box columns = *box;
  columns.data += start.offset * (long long)type_size(job->type);
  columns.first_group = start.group;
  columns.first_position = start.position;
  columns.axes[0][KEPT].length = divisor_of(columns.groups = end - first);

  Box rows = columns;
  rows.data = rows.begin = rows.end = NULL;
  rows.axes[0][KEPT].step.offset = (long long)(row_bytes(job, box) / type_size(job->type));
  rows.axes[0][REDUCED].step.offset = 1;
  return (Strip){columns, rows, rows.groups * row_bytes(job, box)};
}

Variant transpose_variant(void) {
  return (Variant){"transpose", THREADS, .items_per_thread = 1, .macros = {{"SIDE", SIDE}}};
}

Status transpose_launch(Kernel *kernel, Strip *strip, char *memory, CUstream stream) {
  Box *rows = &strip->rows;
  unsigned pitch = (unsigned)rows->axes[0][KEPT].step.offset;
  rows->data = rows->begin = memory;
  rows->end = memory + strip->bytes;
  return kernel_launch_tasks(
      kernel, (uint64_t)quotient_up(rows->groups, SIDE) * quotient_up(rows->size, SIDE), stream,
      (void *[]){&strip->columns, (void *)&memory, &pitch});
}
