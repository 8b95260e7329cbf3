#include "host/io/handles.h"

#include <pthread.h>

enum { MOST_IDLE = 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Handle *idle; // the most recent first

static Handle *take(const Source *source) {
  pthread_mutex_lock(&lock);
  Handle **link = &idle;
  while (*link && (*link)->source != source)
    link = &(*link)->next;
  Handle *handle = *link;
  if (handle)
    *link = handle->next;
  pthread_mutex_unlock(&lock);
  return handle;
}

void *handle_take(Cursor *cursor) {
  Handle *handle = take(cursor->source);
  if (handle)
    handle->cursor = cursor;
  return handle;
}

// Gives the one that must make room, if any.
static Handle *add_idle(Handle *handle) {
  pthread_mutex_lock(&lock);
  handle->next = idle;
  idle = handle;
  Handle **link = &idle;
  for (size_t i = 0; *link && i < MOST_IDLE; i++)
    link = &(*link)->next;
  Handle *oldest = *link;
  *link = NULL;
  pthread_mutex_unlock(&lock);
  return oldest;
}

Status handle_keep(void *handle, Status so_far) {
  Handle *unwanted = handle && so_far == OK ? add_idle(handle) : handle;
  if (unwanted)
    unwanted->close(unwanted);
  return so_far;
}

void handles_close(const Source *source) {
  for (Handle *handle; (handle = take(source));)
    handle->close(handle);
}

int64_t handle_read(Handle *handle, void *bytes, size_t size) {
  size_t got;
  if (handle->status != OK ||
      (handle->status = cursor_read(handle->cursor, handle->at, bytes, size, &got)) != OK)
    return -1;
  handle->at += got;
  handle->hit_end |= got < size;
  return (int64_t)got;
}
