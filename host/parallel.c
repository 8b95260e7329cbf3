#include "host/parallel.h"

#include "runtime/error.h"

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>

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
