// The memory of a Grouped: its fields, and its records.
#include "host/engine/grouped.h"
#include "host/engine/op.h"
#include "host/engine/workspace.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { FIELD_ALIGNMENT = 256 };

bool groups_have_field(const Job *job, const Launcher *launcher, size_t slot) {
  const Field *field = &job->fields[slot];
  return field->name && !field->is_shared && !(field->use == HIDDEN_ON_CPU_ALONE && launcher);
}

static Status refuse(const Job *job, const char *what, uint64_t groups, Wide bytes,
                     const char *why) {
  error_format("the %s of %" PRIu64
               " groups need %s bytes (%s GiB), %s: ask for fewer groups or ops",
               what, groups, numeral_of_whole(bytes).text,
               numeral_rounded((double)bytes / (1 << 30), 4).text, why);
  if (job->grouping.setting)
    setting_blame(job->grouping.setting);
  return INVALID;
}

// A container may have less than its machine.
static Wide host_memory_bytes(void) {
  Wide bytes = (Wide)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  char text[32] = "";
  FILE *limit = fopen("/sys/fs/cgroup/memory.max", "re");
  Number number;
  if (limit && fgets(text, sizeof text, limit) && number_parse(text, strcspn(text, "\n"), &number))
    bytes = MIN(bytes, number.whole);
  if (limit)
    fclose(limit);
  return bytes;
}

// The host would promise more than it has, and end the process once that is used.
Status groups_reserve(const Job *job, Launcher *launcher, Loan *loan, Wide bytes, Wide on_host,
                      const char *what, uint64_t groups) {
  if (loan->own && bytes <= loan->own_bytes)
    return OK;
  if (on_host > host_memory_bytes() || bytes > INT64_MAX)
    return refuse(job, what, groups, MAX(bytes, on_host),
                  "which is more than this machine's memory");
  if (workspace_reserve(launcher, loan, (size_t)bytes) != OK)
    return strstr(error_message(), "OUT_OF_MEMORY") || !launcher
               ? refuse(job, what, groups, bytes,
                        launcher ? "which the GPU has not free" : "which cannot be had")
               : FAILED;
  if (!launcher)
    return OK;
  TRY(workspace_poison(launcher, loan->own, (size_t)bytes));
  return CUDA(StreamSynchronize, launcher->stream);
}

static Wide room_for(const Job *job, const Launcher *launcher, uint64_t groups, size_t slot,
                     bool is_callers, const Outputs *outputs) {
  bool is_needed = is_callers ? job->fields[slot].feeds_others && !outputs->fields[slot]
                              : groups_have_field(job, launcher, slot);
  Wide bytes = is_needed ? (Wide)groups * field_group_bytes(&job->fields[slot]) : 0;
  return (bytes + FIELD_ALIGNMENT - 1) / FIELD_ALIGNMENT * FIELD_ALIGNMENT;
}

Status groups_place_fields(const Job *job, Launcher *launcher, Loan *store, uint64_t groups,
                           bool is_callers, Outputs *outputs) {
  Wide bytes = 0;
  for (size_t slot = 0; slot < job->slot_count; slot++)
    bytes += room_for(job, launcher, groups, slot, is_callers, outputs);
  // A result has a copy of them on the host.
  if (bytes || !is_callers)
    TRY(groups_reserve(job, launcher, store, bytes, bytes * (!is_callers + !launcher), "results",
                       groups));
  char *next = store->own;
  for (size_t slot = 0; slot < job->slot_count; slot++) {
    Wide room = room_for(job, launcher, groups, slot, is_callers, outputs);
    if (!groups_have_field(job, launcher, slot))
      outputs->fields[slot] = NULL;
    else if (room || !is_callers)
      outputs->fields[slot] = next;
    if (room)
      next += room;
  }
  return OK;
}

Status grouped_place_fields(Grouped *grouped, const Outputs *callers) {
  const Job *job = grouped->job;
  grouped->is_callers = callers;
  if (callers)
    memcpy((void *)grouped->outputs.fields, (const void *)callers->fields,
           job->slot_count * sizeof(void *));
  return job_has_cells(job) ? OK
                            : groups_place_fields(job, grouped->launcher, &grouped->store,
                                                  grouped->groups, callers, &grouped->outputs);
}

Status grouped_reserve_records(Grouped *grouped) {
  Wide bytes = (Wide)grouped->most_records * grouped->job->record_bytes;
  return groups_reserve(grouped->job, grouped->launcher, &grouped->records, bytes,
                        grouped->launcher ? 0 : bytes, "running totals", grouped->most_records);
}

Status groups_zero(const Launcher *launcher, void *memory, size_t bytes, CUstream stream) {
  if (launcher)
    return bytes ? CUDA(MemsetD8Async, device_address(memory), 0, bytes, stream) : OK;
  memset(memory, 0, bytes);
  return OK;
}

Status grouped_destroy(Grouped *grouped, Status so_far) {
  so_far = memory_free(grouped_device(grouped), grouped->store.own, so_far);
  grouped_abandon(grouped);
  return memory_free(grouped_device(grouped), grouped->records.own, so_far);
}

void grouped_abandon(Grouped *grouped) {
  text_free(&grouped->arrays);
  text_free(&grouped->lengths);
  text_free(&grouped->queue);
  free(grouped->head_records);
  grouped->head_records = NULL;
}
