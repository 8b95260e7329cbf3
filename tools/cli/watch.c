// One thread runs the config while another looks at its files by name, which also sees a save by
// rename, through a link, or on a network drive.
#include "tools/cli/watch.h"

#include "tools/cli/runner.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { LOOK_EVERY_MS = 20, PATIENCE_SECONDS = 3 };

// All zero for a file that is missing.
typedef struct {
  uint64_t inode, size, seconds, nanoseconds;
} Stamp;

typedef struct Watched {
  struct Watched *next;
  Stamp stamp;
  char path[];
} Watched;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Watched *watched;
static CommandBody *watched_body;
static gpuprim_status last_status;

// A folder changes whenever an output is saved in it.
static Stamp stamp_of(const char *path) {
  struct stat facts;
  if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
    return (Stamp){0};
  return (Stamp){facts.st_ino, facts.st_size, facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec};
}

static void note_file(const char *path) {
  pthread_mutex_lock(&lock);
  Watched **link = &watched;
  while (*link && strcmp((*link)->path, path) != 0)
    link = &(*link)->next;
  if (!*link && (*link = calloc(1, sizeof **link + strlen(path) + 1))) {
    memcpy((*link)->path, path, strlen(path) + 1);
    (*link)->stamp = stamp_of(path);
  }
  if (!*link)
    cli_say("warning: out of host memory, so %s is not watched", path);
  pthread_mutex_unlock(&lock);
}

gpuprim_status watch_headers(const gpuprim_plan *plan) {
  for (size_t i = 0; i < gpuprim_plan_kernel_count(plan); i++) {
    gpuprim_kernel_info kernel = {.size = sizeof kernel};
    CHECK(gpuprim_plan_get_kernel(plan, i, &kernel));
    for (size_t at = 0; at < kernel.header_count; at++)
      note_file(kernel.headers[at]);
  }
  return GPUPRIM_OK;
}

static bool any_changed(void) {
  bool changed = false;
  pthread_mutex_lock(&lock);
  for (Watched *file = watched; file; file = file->next) {
    Stamp now = stamp_of(file->path);
    changed |= memcmp(&now, &file->stamp, sizeof now) != 0;
    file->stamp = now;
  }
  pthread_mutex_unlock(&lock);
  return changed;
}

// A save may take several steps, so it is over when the files stand still.
static void await_save(void) {
  for (bool saving = false;;) {
    nanosleep(&(struct timespec){.tv_nsec = LOOK_EVERY_MS * 1000000L}, NULL);
    bool changed = any_changed();
    if (saving && !changed)
      return;
    saving |= changed;
  }
}

// A compile that fails names no headers, but its message begins PATH(LINE).
static void note_broken_file(const char *message) {
  const char *line = strchr(message, '\n'), *end = line ? strstr(line, "): ") : NULL;
  end = end ? memrchr(line, '(', (size_t)(end - line)) : NULL;
  char path[PATH_MAX];
  if (end && snprintf(path, sizeof path, "%.*s", (int)(end - line - 1), line + 1) < PATH_MAX)
    note_file(path);
}

static gpuprim_status note_input(const char *path) {
  struct stat facts;
  if (strcmp(path, "-") == 0 || (stat(path, &facts) == 0 && S_ISFIFO(facts.st_mode)))
    return CLI_FAIL(GPUPRIM_INVALID, "--watch cannot read a pipe again: save it to a file");
  note_file(path);
  return GPUPRIM_OK;
}

static gpuprim_status run_once(Command *command) {
  CLI_TRY(cli_read_config(command));
  for (size_t i = 0; gpuprim_config_file(command->config, i); i++)
    CLI_TRY(note_input(gpuprim_config_file(command->config, i)));
  gpuprim_status status = watched_body(command);
  if (status == GPUPRIM_INVALID)
    note_broken_file(gpuprim_error_message());
  return status;
}

static void *run_thread(void *command) {
  last_status = cli_buffered(command, run_once);
  if (ferror(stdout))
    _exit(GPUPRIM_FAILED); // nobody is reading any more
  cli_say("waiting for a save; Ctrl-C ends");
  return NULL;
}

static bool ends_in_time(pthread_t thread) {
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += PATIENCE_SECONDS;
  return pthread_timedjoin_np(thread, NULL, &deadline) == 0;
}

// A kernel that faults spoils CUDA for its process, and one that never ends cannot be stopped.
static gpuprim_status start_over(const Command *command, const char *cause) {
  cli_say("starting afresh, since the last run %s", cause);
  runner_abandon();
  execv("/proc/self/exe", command->argv);
  return CLI_FAIL(GPUPRIM_FAILED, "cannot start again: %s", strerror(errno));
}

gpuprim_status watch(Command *command, CommandBody *body, bool wants_gpu) {
  gpuprim_config_info config = {.size = sizeof config, .path = command->config_path};
  watched_body = body;
  if (access(command->config_path, F_OK) != 0) {
    CLI_TRY(cli_read_config(command));
    CHECK(gpuprim_config_get_info(command->config, &config));
  }
  CLI_TRY(note_input(config.path));
  for (size_t i = 0; i < command->input_count; i++)
    CLI_TRY(note_input(cli_file_of(command->inputs[i])));
  // Held for good, so that no run waits for the context. The runs report any failure.
  static gpuprim_device *device;
  if (wants_gpu)
    gpuprim_device_open(&device, command->device);
  for (;;) {
    pthread_t thread;
    cli_restart_clock();
    int error = pthread_create(&thread, NULL, run_thread, command);
    if (error)
      return CLI_FAIL(GPUPRIM_FAILED, "cannot start a thread: %s", strerror(error));
    await_save();
    if (!ends_in_time(thread))
      return start_over(command, "has not ended");
    if (last_status == GPUPRIM_FAILED && device)
      return start_over(command, "failed");
    fputs(command->json ? "" : "\n", stdout);
    fflush(stdout); // an error shows after the next run
  }
}
