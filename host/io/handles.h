// A library's hold on a source. Opening one may mean reading a long directory, so the most recent
// idle ones are kept for the next reader; however many files there are, few stay open.
#ifndef GPUPRIM_HOST_IO_HANDLES_H
#define GPUPRIM_HOST_IO_HANDLES_H

#include "host/io/source.h"

// The first member of a format's own struct. Start from the first three members.
typedef struct Handle {
  const Source *source;
  void (*close)(struct Handle *); // also frees it
  Cursor *cursor;                 // of the thread that has it

  uint64_t at;
  Status status; // of a read that failed inside the library, whose message stands
  bool hit_end;  // the library has asked for bytes past the end
  struct Handle *next;
} Handle;

// NULL if none is idle.
void *handle_take(Cursor *cursor);
// After a failure it is closed instead. `handle` may be NULL. Gives `so_far`.
Status handle_keep(void *handle, Status so_far);
void handles_close(const Source *source);

// Reads at handle->at, for a library's callback. Gives how many bytes, or -1.
int64_t handle_read(Handle *handle, void *bytes, size_t size);

#endif
