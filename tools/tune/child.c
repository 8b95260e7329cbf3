#include "tools/tune/child.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// Returns in both processes; in the child, child->pid is 0.
static gpuprim_status split(Child *child) {
  int ends[2];
  pid_t parent = getpid();
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return CLI_FAIL(GPUPRIM_FAILED, "cannot make a socket: %s", strerror(errno));
  pid_t pid = fork();
  if (pid < 0) {
    int error = errno;
    close(ends[0]);
    close(ends[1]);
    return CLI_FAIL(GPUPRIM_FAILED, "cannot start a process: %s", strerror(error));
  }
  close(ends[pid != 0]);
  *child = (Child){pid, .socket = ends[pid == 0]};
  // No kernel may outlive the tuner, nor print into its result.
  if (pid == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent ||
                   !freopen("/dev/null", "w", stdout)))
    _exit(GPUPRIM_FAILED);
  return GPUPRIM_OK;
}

// After a failure of the machine, CUDA may be spoilt for this process.
static void answer(const Child *self, gpuprim_status status, Reply *reply) {
  reply->status = status;
  snprintf(reply->message, sizeof reply->message, "%s",
           status == GPUPRIM_OK ? "" : gpuprim_error_message());
  if (send(self->socket, reply, sizeof *reply, MSG_NOSIGNAL) != sizeof *reply ||
      status >= GPUPRIM_FAILED)
    _exit(GPUPRIM_FAILED);
}

gpuprim_status child_start_compiler(Child *child, const gpuprim_search *search, size_t candidate) {
  CLI_TRY(split(child));
  child->candidate = candidate;
  if (child->pid)
    return GPUPRIM_OK;
  answer(child, gpuprim_search_compile(search, candidate), &(Reply){0});
  _exit(GPUPRIM_OK);
}

gpuprim_status child_start_timer(Child *child, const Command *command) {
  CLI_TRY(split(child));
  if (child->pid)
    return GPUPRIM_OK;
  Reply reply = {.device.size = sizeof reply.device, .trial.size = sizeof reply.trial};
  gpuprim_device *device;
  gpuprim_search *search;
  gpuprim_status status = gpuprim_device_open(&device, command->device);
  answer(child, status == GPUPRIM_OK ? gpuprim_device_get_info(device, &reply.device) : status,
         &reply);
  status = gpuprim_search_create(&search, command->config, command->inputs, command->input_count,
                                 &reply.device);
  answer(child, status == GPUPRIM_OK ? gpuprim_search_prepare(search, device) : status, &reply);
  for (size_t candidate;
       recv(child->socket, &candidate, sizeof candidate, MSG_WAITALL) == sizeof candidate;)
    answer(child, gpuprim_search_try(search, candidate, &reply.trial), &reply);
  _exit(GPUPRIM_OK);
}

void child_ask(Child *child, size_t candidate) {
  child->candidate = candidate;
  // Whoever waits for the reply then finds it dead.
  if (send(child->socket, &candidate, sizeof candidate, MSG_NOSIGNAL) != sizeof candidate)
    kill(child->pid, SIGKILL);
}

void child_hear(const Child *child, Reply *reply) {
  if (recv(child->socket, reply, sizeof *reply, MSG_WAITALL) != sizeof *reply)
    *reply = (Reply){.status = GPUPRIM_FAILED, "its process died"};
}

void child_stop(Child *child) {
  if (!child->pid)
    return;
  kill(child->pid, SIGKILL);
  waitpid(child->pid, NULL, 0);
  close(child->socket);
  *child = (Child){0};
}
