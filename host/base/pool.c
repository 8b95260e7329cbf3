#include "host/base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PARTS = 32 };

typedef struct {
  Work *work;
  void *context;
  size_t index;
  uint64_t begin, end;
} Share;

size_t parallel_parts(uint64_t count, uint64_t grain) {
  cpu_set_t allowed;
  size_t cores = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : (size_t)CPU_COUNT(&allowed);
  return MAX(MIN(MIN(cores, MOST_PARTS), count / grain), 1);
}

static void *run_share(void *argument) {
  const Share *share = argument;
  share->work(share->context, share->index, share->begin, share->end);
  return NULL;
}

void parallel_run(size_t parts, uint64_t count, Work *work, void *context) {
  Share shares[MOST_PARTS];
  pthread_t threads[MOST_PARTS];
  bool started[MOST_PARTS];
  for (size_t i = 0; i < parts; i++) {
    uint64_t end = i + 1 == parts ? count : count / parts * (i + 1);
    shares[i] = (Share){work, context, i, count / parts * i, end};
    started[i] = i > 0 && pthread_create(&threads[i], NULL, run_share, &shares[i]) == 0;
  }
  for (size_t i = 0; i < parts; i++) {
    if (started[i])
      pthread_join(threads[i], NULL);
    else
      run_share(&shares[i]);
  }
}

typedef struct {
  Status (*task)(void *, size_t);
  void *context;
  Status statuses[MOST_PARTS];
  char *messages[MOST_PARTS];
} Tasks;

static void run_tasks(void *context, size_t part, uint64_t begin, uint64_t end) {
  Tasks *tasks = context;
  for (uint64_t i = begin; i < end && tasks->statuses[part] == OK; i++)
    tasks->statuses[part] = tasks->task(tasks->context, i);
  if (tasks->statuses[part] != OK)
    tasks->messages[part] = strdup(error_message());
}

Status parallel_each(size_t count, Status (*task)(void *, size_t), void *context) {
  Tasks tasks = {.task = task, context};
  size_t parts = parallel_parts(count, 1);
  parallel_run(parts, count, run_tasks, &tasks);
  Status status = OK;
  for (size_t i = 0; i < parts; i++) {
    if (status == OK && tasks.statuses[i] != OK)
      status =
          tasks.messages[i] ? FAIL(tasks.statuses[i], "%s", tasks.messages[i]) : OUT_OF_MEMORY();
    free(tasks.messages[i]);
  }
  return status;
}
