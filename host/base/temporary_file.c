#include "host/base/temporary_file.h"

#include "runtime/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

Status temporary_failure(const TemporaryFile *temporary, int error) {
  bool bad_path = error == ENOENT || error == ENOTDIR || error == EISDIR || error == EACCES ||
                  error == ENAMETOOLONG;
  return FAIL(bad_path ? INVALID : FAILED, "%s: cannot write the output: %s", temporary->path,
              strerror(error));
}

Status temporary_open(TemporaryFile *temporary, const char *path) {
  struct stat old;
  bool replaces = stat(path, &old) == 0;
  if (replaces && !S_ISREG(old.st_mode))
    return FAIL(INVALID, "%s: it exists and is no regular file, so it is not replaced", path);
  // A link stays, and what it points to is replaced.
  if (!realpath(path, temporary->path) &&
      snprintf(temporary->path, PATH_MAX, "%s", path) >= PATH_MAX)
    return temporary_failure(temporary, ENAMETOOLONG);
  int descriptor,
      error = file_open_temporary(temporary->path, temporary->private_path, &descriptor);
  if (error) {
    *temporary->private_path = '\0';
    return temporary_failure(temporary, error);
  }
  if (replaces)
    fchmod(descriptor, old.st_mode & ACCESSPERMS); // some file systems keep no modes
  if (!(temporary->file = fdopen(descriptor, "w+"))) {
    error = errno;
    close(descriptor);
  }
  return error ? temporary_failure(temporary, error) : OK;
}

Status temporary_check(const TemporaryFile *temporary) {
  return fflush(temporary->file) != 0 || ferror(temporary->file)
             ? temporary_failure(temporary, errno)
             : OK;
}

Status temporary_publish(TemporaryFile *temporary) {
  TRY(temporary_check(temporary));
  FILE *file = temporary->file;
  temporary->file = NULL;
  if (fclose(file) != 0 || rename(temporary->private_path, temporary->path) != 0)
    return temporary_failure(temporary, errno);
  *temporary->private_path = '\0';
  return OK;
}

void temporary_unlink(TemporaryFile *temporary) {
  if (*temporary->private_path)
    unlink(temporary->private_path);
  *temporary->private_path = '\0';
}

void temporary_close(TemporaryFile *temporary) {
  temporary_unlink(temporary);
  if (temporary->file)
    fclose(temporary->file);
  temporary->file = NULL;
}
