#include "host/engine/workspace.h"

#include "host/engine/op.h"
#include "runtime/scratch.h"

#include <stdlib.h>

// The driver queues a copy of up to this much from plain memory; for a larger one it waits.
enum { MOST_QUEUED_BYTES = 64 << 10 };

Status workspace_allocate_zeros(const Launcher *launcher, size_t bytes, void **memory) {
  TRY(memory_allocate(launcher->device, bytes, memory));
  return CUDA(MemsetD8Async, device_address(*memory), 0, bytes, launcher->stream);
}

Status workspace_poison(const Launcher *launcher, void *memory, size_t bytes) {
  return bytes ? CUDA(MemsetD8Async, device_address(memory), 0xa5, bytes, launcher->stream) : OK;
}

// Puts new memory in the place of some that a graph, or queued work, may still use.
static Status replace(Launcher *launcher, size_t bytes, void **memory) {
  if (*memory)
    text_append(&launcher->retired, memory, sizeof *memory);
  TRY(text_check(&launcher->retired));
  *memory = NULL;
  return memory_allocate(launcher->device, bytes, memory);
}

static Status upload(void *memory, const char *bytes, size_t size, size_t piece, CUstream stream) {
  for (size_t at = 0; at < size; at += piece)
    TRY(CUDA(MemcpyHtoDAsync, device_address(memory) + at, bytes + at, MIN(piece, size - at),
             stream));
  return OK;
}

static Status upload_table(Launcher *launcher, const Job *job, size_t piece, CUstream stream) {
  char *table = calloc(1, job->table_bytes);
  if (!table)
    return OUT_OF_MEMORY();
  job->op->write_table(job, table);
  Status status = upload(launcher->table, table, job->table_bytes, piece, stream);
  free(table);
  return status;
}

Status workspace_send(Launcher *launcher, const void *bytes, size_t size, void **memory,
                      CUstream stream) {
  if (!launcher->captures.is_capturing)
    return upload(*memory, bytes, size, MOST_QUEUED_BYTES, stream);
  TRY(memory_allocate(launcher->device, size, memory));
  text_append(&launcher->retired, memory, sizeof *memory);
  if (launcher->retired.failed)
    return memory_free(launcher->device, *memory, OUT_OF_MEMORY());
  return memory_put(launcher->device, *memory, bytes, size, launcher->stream);
}

Status workspace_release(Launcher *launcher, Loan *loan) {
  const Device *device = launcher ? launcher->device : NULL;
  void *old = loan->own;
  loan->own = NULL;
  loan->own_bytes = 0;
  if (old && launcher && captures_are_alive(&launcher->captures)) {
    text_append(&launcher->retired, (const void *)&old, sizeof old);
    return text_check(&launcher->retired);
  }
  return memory_free(device, old,
                     device && old ? driver_check(OK, driver.CtxSynchronize(), "cuCtxSynchronize")
                                   : OK);
}

Status workspace_reserve(Launcher *launcher, Loan *loan, size_t bytes) {
  if (loan->own && bytes <= loan->own_bytes)
    return OK;
  TRY(workspace_release(launcher, loan));
  TRY(memory_allocate(launcher ? launcher->device : NULL, bytes, &loan->own));
  loan->own_bytes = bytes;
  return OK;
}

Status workspace_extend_on_host(Loan *loan, size_t bytes) {
  if (bytes <= loan->own_bytes)
    return OK;
  void *moved = realloc(loan->own, bytes);
  if (!moved)
    return FAIL(FAILED, "out of host memory for %zu bytes", bytes);
  memory_prefer_huge_pages(moved, bytes);
  loan->own = moved;
  loan->own_bytes = bytes;
  return OK;
}

static Status add_table(Launcher *launcher, const Job *job) {
  TRY(replace(launcher, job->table_bytes, &launcher->table));
  TRY(upload_table(launcher, job, job->table_bytes, launcher->stream));
  TRY(CUDA(StreamSynchronize, launcher->stream));
  launcher->table_is_captured = false;
  return OK;
}

// A graph keeps the table that it was captured with.
Status workspace_update_table(Launcher *launcher, const Job *job, CUstream stream) {
  bool is_capturing = launcher->captures.is_capturing;
  bool is_kept =
      is_capturing || (launcher->table_is_captured && captures_are_alive(&launcher->captures));
  if (job->table_bytes && !launcher->table_is_current)
    TRY(is_kept || !launcher->table ? add_table(launcher, job)
                                    : upload_table(launcher, job, MOST_QUEUED_BYTES, stream));
  launcher->table_is_current = true;
  launcher->table_is_captured |= is_capturing;
  return OK;
}

Status workspace_create(Launcher *launcher, const Job *job) {
  TRY(CUDA(StreamCreate, &launcher->stream, CU_STREAM_NON_BLOCKING));
  TRY(workspace_allocate_zeros(launcher, sizeof(GridSync), &launcher->sync));
  if (launcher->mailbox_bytes)
    TRY(workspace_allocate_zeros(launcher, launcher->mailbox_bytes, &launcher->mailboxes));
  TRY(workspace_update_table(launcher, job, launcher->stream));
  return CUDA(StreamSynchronize, launcher->stream);
}

size_t workspace_scratch_bytes(const Launcher *launcher, const Job *job, uint64_t count) {
  return job->op->scratch_bytes
             ? job->op->scratch_bytes(job, launcher, MIN(count, launcher->most_per_launch))
             : 0;
}

Status workspace_borrow(Launcher *launcher, Loan *loan, size_t bytes, CUstream stream) {
  loan->memory = NULL;
  if (!bytes)
    return OK;
  if (!launcher->captures.is_capturing && launcher->device->has_pools)
    return scratch_borrow(launcher->device, bytes, stream, &loan->memory);
  if (bytes > loan->own_bytes) {
    // Doubling bounds what is retired, if the batches keep growing.
    size_t size = MAX(bytes, 2 * loan->own_bytes);
    loan->own_bytes = 0;
    TRY(replace(launcher, size, &loan->own));
    loan->own_bytes = size;
  }
  loan->memory = loan->own;
  return OK;
}

Status workspace_return(Loan *loan, CUstream stream, Status so_far) {
  return loan->memory && loan->memory != loan->own ? scratch_return(loan->memory, stream, so_far)
                                                   : so_far;
}

Status workspace_destroy(Launcher *launcher, Status so_far) {
  void *owned[] = {launcher->sync, launcher->mailboxes, launcher->table, launcher->scratch.own,
                   launcher->gathered.own};
  for (size_t i = 0; i < LENGTH(owned); i++)
    so_far = memory_free(launcher->device, owned[i], so_far);
  for (size_t i = 0; i < launcher->retired.size / sizeof(void *); i++)
    so_far = memory_free(launcher->device, ((void **)launcher->retired.data)[i], so_far);
  if (!launcher->stream)
    return so_far;
  return scratch_trim(launcher->device, CUDA_FINALLY(so_far, StreamDestroy, launcher->stream));
}
