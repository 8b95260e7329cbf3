#include "host/output/draft.h"

#include "runtime/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

Status draft_failure(const Draft *draft, int error) {
  bool bad_path = error == ENOENT || error == ENOTDIR || error == EISDIR || error == EACCES ||
                  error == ENAMETOOLONG;
  return FAIL(bad_path ? INVALID : FAILED, "%s: cannot write the output: %s", draft->path,
              strerror(error));
}

Status draft_open(Draft *draft, const char *path) {
  struct stat old;
  bool replaces = stat(path, &old) == 0;
  if (replaces && !S_ISREG(old.st_mode))
    return FAIL(INVALID, "%s: it exists and is no regular file, so it is not replaced", path);
  // A link stays, and what it points to is replaced.
  if (!realpath(path, draft->path) && snprintf(draft->path, PATH_MAX, "%s", path) >= PATH_MAX)
    return draft_failure(draft, ENAMETOOLONG);
  int descriptor, error = file_open_draft(draft->path, draft->private_path, &descriptor);
  if (error) {
    *draft->private_path = '\0';
    return draft_failure(draft, error);
  }
  if (replaces)
    fchmod(descriptor, old.st_mode & ACCESSPERMS); // some file systems keep no modes
  if (!(draft->file = fdopen(descriptor, "w+"))) {
    error = errno;
    close(descriptor);
  }
  return error ? draft_failure(draft, error) : OK;
}

Status draft_check(const Draft *draft) {
  return fflush(draft->file) != 0 || ferror(draft->file) ? draft_failure(draft, errno) : OK;
}

Status draft_publish(Draft *draft) {
  TRY(draft_check(draft));
  FILE *file = draft->file;
  draft->file = NULL;
  if (fclose(file) != 0 || rename(draft->private_path, draft->path) != 0)
    return draft_failure(draft, errno);
  *draft->private_path = '\0';
  return OK;
}

void draft_unlink(Draft *draft) {
  if (*draft->private_path)
    unlink(draft->private_path);
  *draft->private_path = '\0';
}

void draft_close(Draft *draft) {
  draft_unlink(draft);
  if (draft->file)
    fclose(draft->file);
  draft->file = NULL;
}
