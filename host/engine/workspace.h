// A launcher's device memory. None that a captured graph uses is changed or freed before the
// launcher is.
#ifndef GPUPRIM_ENGINE_WORKSPACE_H
#define GPUPRIM_ENGINE_WORKSPACE_H

#include "host/engine/launcher.h"

Status workspace_create(Launcher *launcher, const Job *job);
Status workspace_destroy(Launcher *launcher, Status so_far);

// Brings launcher->table up to date, for the work that is queued on `stream` after this.
Status workspace_update_table(Launcher *launcher, const Job *job, CUstream stream);
// Sets loan->memory, for work on `stream` until it is returned. For 0 bytes that is NULL.
Status workspace_borrow(Launcher *launcher, Loan *loan, size_t bytes, CUstream stream);
Status workspace_return(Loan *loan, CUstream stream, Status so_far);
// Copies from the host for work on `stream`, without waiting for it. The bytes go to `*memory`,
// unless a graph is being captured: then `*memory` becomes a copy that lasts.
Status workspace_send(Launcher *launcher, const void *bytes, size_t size, void **memory,
                      CUstream stream);
// Makes loan->own hold so many bytes, and loses its content if it must grow. Without a launcher it
// is the host's memory.
Status workspace_reserve(Launcher *launcher, Loan *loan, size_t bytes);
// The same in the host's memory, but it keeps the content, and moves a large one without a copy.
Status workspace_extend_on_host(Loan *loan, size_t bytes);
// Frees loan->own, once nothing uses it.
Status workspace_release(Launcher *launcher, Loan *loan);

// The scratch that a batch of up to so many items borrows.
size_t workspace_scratch_bytes(const Launcher *launcher, const Job *job, uint64_t count);

Status workspace_allocate_zeros(const Launcher *launcher, size_t bytes, void **memory);
// For memory whose content is to be checked: it may still hold an earlier run's right answer.
Status workspace_poison(const Launcher *launcher, void *memory, size_t bytes);

#endif
