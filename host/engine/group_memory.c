// The memory of a Grouped: its fields, and its records.
#include "host/engine/grouped.h"
#include "host/engine/op.h"
#include "host/engine/workspace.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { FIELD_ALIGNMENT = 256 };

bool grouped_has_field(const Grouped *grouped, size_t slot) {
  const Field *field = &grouped->job->fields[slot];
  return field->name && !field->is_shared &&
         !(field->use == HIDDEN_ON_CPU_ALONE && grouped->launcher);
}

static Status refuse(const Grouped *grouped, const char *what, uint64_t groups, Wide bytes,
                     const char *why) {
  error_format("the %s of %" PRIu64
               " groups need %s bytes (%s GiB), %s: ask for fewer groups or ops",
               what, groups, numeral_of_whole(bytes).text,
               numeral_rounded((double)bytes / (1 << 30), 4).text, why);
  if (grouped->job->grouping.setting)
    setting_blame(grouped->job->grouping.setting);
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
static Status reserve(Grouped *grouped, Loan *loan, Wide bytes, Wide on_host, const char *what,
                      uint64_t groups) {
  if (loan->own && bytes <= loan->own_bytes)
    return OK;
  if (on_host > host_memory_bytes() || bytes > INT64_MAX)
    return refuse(grouped, what, groups, MAX(bytes, on_host),
                  "which is more than this machine's memory");
  Launcher *launcher = grouped->launcher;
  if (workspace_reserve(launcher, loan, (size_t)bytes) != OK)
    return strstr(error_message(), "OUT_OF_MEMORY") || !launcher
               ? refuse(grouped, what, groups, bytes,
                        launcher ? "which the GPU has not free" : "which cannot be had")
               : FAILED;
  if (!launcher)
    return OK;
  TRY(workspace_poison(launcher, loan->own, (size_t)bytes));
  return CUDA(StreamSynchronize, launcher->stream);
}

static Wide room_for(const Grouped *grouped, size_t slot) {
  Wide bytes = grouped_has_field(grouped, slot)
                   ? (Wide)grouped->groups * field_group_bytes(&grouped->job->fields[slot])
                   : 0;
  return (bytes + FIELD_ALIGNMENT - 1) / FIELD_ALIGNMENT * FIELD_ALIGNMENT;
}

Status grouped_place_fields(Grouped *grouped, const Outputs *callers) {
  Wide bytes = 0;
  for (size_t slot = 0; slot < MOST_FIELDS; slot++)
    bytes += room_for(grouped, slot);
  // A result has a copy of them on the host.
  if (!callers)
    TRY(reserve(grouped, &grouped->store, bytes, grouped->launcher ? bytes : 2 * bytes, "results",
                grouped->groups));
  grouped->is_callers = callers;
  char *next = grouped->store.own;
  for (size_t slot = 0; slot < MOST_FIELDS; slot++) {
    grouped->outputs.fields[slot] = !grouped_has_field(grouped, slot) ? NULL
                                    : callers                         ? callers->fields[slot]
                                                                      : next;
    if (!callers)
      next += room_for(grouped, slot);
  }
  return OK;
}

Status grouped_reserve_records(Grouped *grouped) {
  Wide bytes = (Wide)grouped->most_records * grouped->job->record_bytes;
  return reserve(grouped, &grouped->records, bytes, grouped->launcher ? 0 : bytes, "running totals",
                 grouped->most_records);
}

Status grouped_zero(const Grouped *grouped, void *memory, size_t bytes, CUstream stream) {
  if (grouped->launcher)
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
