#include "host/base/interrupt.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

// To ask may take a lock of the caller's, such as Python's.
#define SECONDS_BETWEEN_ASKS 0.05

struct Interrupt {
  int (*is_wanted)(void *context);
  void *context;
  double asked_at;
  atomic_bool has_come;
};

static _Thread_local Interrupt own, *current;

static double seconds_now(void) {
  struct timespec now = {0};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void interrupt_when(int (*is_wanted)(void *context), void *context) {
  own = (Interrupt){is_wanted, context, seconds_now(), false};
  current = is_wanted ? &own : NULL;
}

Status interrupt_check(void) {
  if (current == &own && !own.has_come && seconds_now() - own.asked_at >= SECONDS_BETWEEN_ASKS) {
    own.has_come = own.is_wanted(own.context);
    own.asked_at = seconds_now();
  }
  return current && current->has_come ? FAIL(INTERRUPTED, "interrupted") : OK;
}

Interrupt *interrupt_current(void) { return current; }
void interrupt_follow(Interrupt *interrupt) { current = interrupt; }
