#include "host/base/pool.h"

#include "host/base/interrupt.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

// It lives on its caller's stack, and is listed while it has shares that nobody has taken.
typedef struct Task {
  struct Task *next;
  Work *work;
  void *context;
  uint64_t count;
  Interrupt *interrupt; // its caller's
  size_t shares, taken, done;
  Status statuses[MOST_SHARES];
  char *messages[MOST_SHARES];
} Task;

typedef struct {
  pthread_mutex_t lock; // guards the rest, and the counts of every task
  pthread_cond_t has_work, share_done;
  Task *tasks;
  size_t threads;
} Pool;

#define EMPTY_POOL                                                                                 \
  { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL, 0 }
static Pool pool = EMPTY_POOL;

size_t pool_shares(uint64_t count, uint64_t grain) {
  cpu_set_t allowed;
  if (count / grain < 2 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    return 1;
  size_t cores = (size_t)CPU_COUNT(&allowed);
  return MIN(MIN(cores, MOST_SHARES), count / grain);
}

// The lock is held before and after.
static void do_share(Task *task) {
  size_t share = task->taken++;
  Task **link = &pool.tasks;
  while (*link != task)
    link = &(*link)->next;
  if (task->taken == task->shares)
    *link = task->next;
  pthread_mutex_unlock(&pool.lock);
  uint64_t each = task->count / task->shares;
  interrupt_follow(task->interrupt);
  task->statuses[share] = task->work(task->context, share, each * share,
                                     share + 1 == task->shares ? task->count : each * (share + 1));
  if (task->statuses[share] != OK)
    task->messages[share] = strdup(error_message());
  pthread_mutex_lock(&pool.lock);
  if (++task->done == task->shares)
    pthread_cond_broadcast(&pool.share_done);
}

static void *serve(void *unused) {
  pthread_mutex_lock(&pool.lock);
  while (true)
    if (pool.tasks)
      do_share(pool.tasks);
    else
      pthread_cond_wait(&pool.has_work, &pool.lock);
  return unused;
}

// A forked child has none of its parent's threads.
static void start_afresh(void) { pool = (Pool)EMPTY_POOL; }
__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(NULL, NULL, start_afresh);
}

// They take none of the program's signals. If one cannot start, the others do its share.
static void add_threads(size_t wanted) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  for (pthread_t thread; pool.threads < wanted && pthread_create(&thread, NULL, serve, NULL) == 0;
       pool.threads++)
    pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

Status pool_run(size_t shares, uint64_t count, Work *work, void *context) {
  TRY(interrupt_check());
  if (shares == 1)
    return work(context, 0, 0, count);
  pthread_mutex_lock(&pool.lock);
  if (pool.threads < shares - 1)
    add_threads(shares - 1);
  Task task = {pool.tasks, work, context, count, interrupt_current(), .shares = shares};
  pool.tasks = &task;
  pthread_cond_broadcast(&pool.has_work);
  while (task.taken < shares)
    do_share(&task);
  while (task.done < shares)
    pthread_cond_wait(&pool.share_done, &pool.lock);
  pthread_mutex_unlock(&pool.lock);
  Status status = OK;
  for (size_t i = 0; i < shares; i++) {
    if (status == OK && task.statuses[i] != OK)
      status = task.messages[i] ? FAIL(task.statuses[i], "%s", task.messages[i]) : OUT_OF_MEMORY();
    free(task.messages[i]);
  }
  return status; // NOLINT(clang-analyzer-core.StackAddressEscape): its last share unlisted the task
}
