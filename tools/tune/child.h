// Processes that compile and try candidates, and can be lost. The parent never starts CUDA and has
// no threads, so it can fork.
#ifndef GPUPRIM_TOOLS_TUNE_CHILD_H
#define GPUPRIM_TOOLS_TUNE_CHILD_H

#include "tools/cli/cli.h"

#include <sys/types.h>

typedef struct {
  pid_t pid; // 0: there is none
  int socket;
  size_t candidate; // that it is busy with
} Child;

typedef struct {
  gpuprim_status status;
  char message[4096];
  gpuprim_device_info device;
  gpuprim_trial trial;
} Reply;

// It replies once.
gpuprim_status child_start_compiler(Child *child, const gpuprim_search *search, size_t candidate);
// It replies with the device, then when it is prepared, then once for each child_ask.
gpuprim_status child_start_timer(Child *child, const Command *command);
void child_ask(Child *child, size_t candidate);
// Waits. A child that has died gives GPUPRIM_FAILED.
void child_hear(const Child *child, Reply *reply);
void child_stop(Child *child);

#endif
