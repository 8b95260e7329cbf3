#include "tools/cli/disassemble.h"

#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// Runs `command` with its stdout in `listing`. Gives 0 or an errno value.
static int run_into(char **command, FILE *listing, bool *succeeded) {
  posix_spawn_file_actions_t actions;
  pid_t child = 0;
  int status = 0, error = posix_spawn_file_actions_init(&actions);
  if (error)
    return error;
  error = posix_spawn_file_actions_adddup2(&actions, fileno(listing), STDOUT_FILENO);
  if (!error)
    error = posix_spawnp(&child, command[0], &actions, NULL, command, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (!error && waitpid(child, &status, 0) < 0)
    error = errno;
  *succeeded = !error && status == 0;
  return error;
}

static gpuprim_status run_disassembler(FILE *cubin, FILE *listing) {
  char path[64], in_toolkit[PATH_MAX];
  const char *home = getenv("CUDA_HOME");
  snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(cubin));
  snprintf(in_toolkit, sizeof in_toolkit, "%s/bin/nvdisasm", home ? home : "/usr/local/cuda");
  char *places[] = {"nvdisasm", in_toolkit};
  for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
    bool succeeded = false;
    int error = run_into((char *[]){places[i], "--print-code", path, NULL}, listing, &succeeded);
    if (error == ENOENT)
      continue;
    if (error || !succeeded)
      return CLI_FAIL(GPUPRIM_FAILED, "%s failed: %s", places[i],
                      error ? strerror(error) : "is it older than the architecture?");
    return GPUPRIM_OK;
  }
  return CLI_FAIL(GPUPRIM_FAILED,
                  "--sass needs nvdisasm on PATH: it comes with the CUDA toolkit, and "
                  "as the PyPI package nvidia-cuda-nvdisasm");
}

static gpuprim_status disassemble_through(FILE *cubin, FILE *listing, FILE *out,
                                          const gpuprim_kernel_info *kernel) {
  if (!cubin || !listing || fwrite(kernel->cubin, kernel->cubin_bytes, 1, cubin) != 1 ||
      fflush(cubin))
    return CLI_FAIL(GPUPRIM_FAILED, "cannot write a temporary file: %s", strerror(errno));
  CLI_TRY(run_disassembler(cubin, listing));
  rewind(listing);
  for (int c; (c = getc(listing)) != EOF;)
    putc(c, out);
  return ferror(listing) ? CLI_FAIL(GPUPRIM_FAILED, "cannot read the disassembly") : GPUPRIM_OK;
}

gpuprim_status disassemble(FILE *out, const gpuprim_kernel_info *kernel) {
  if (!kernel->cubin_bytes)
    return CLI_FAIL(GPUPRIM_FAILED,
                    "there is only PTX: it came ready, or NVRTC is older than sm_%d",
                    kernel->architecture);
  FILE *cubin = tmpfile(), *listing = tmpfile();
  gpuprim_status status = disassemble_through(cubin, listing, out, kernel);
  if (cubin)
    fclose(cubin);
  if (listing)
    fclose(listing);
  return status;
}
