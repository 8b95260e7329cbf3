// The named arrays of tensors.c as the stored members of a zip archive.
#include "host/io/libraries/libzip.h"
#include "host/io/output/output.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <stdlib.h>

// One result gives one file, bit for bit. This is 1980-01-02, the earliest date in every time zone.
enum { MEMBER_TIME = 315619200 };

typedef struct {
  FILE *file;
  int error;
} Target;

static int64_t checked(Target *target, bool went_well, int64_t result) {
  target->error = went_well || target->error ? target->error : errno;
  return went_well ? result : -1;
}

static int64_t serve(void *context, void *data, uint64_t size, ZipCommand command) {
  Target *target = context;
  const ZipSeek *seek = data;
  off_t at;
  switch (command) {
  case ZIP_SUPPORTS:
    return ZIP_ALL_COMMANDS;
  case ZIP_WRITE:
    return checked(target, fwrite(data, 1, size, target->file) == size, (int64_t)size);
  case ZIP_SEEK_WRITE:
    return checked(target, fseeko(target->file, seek->offset, seek->whence) == 0, 0);
  case ZIP_TELL_WRITE:
    at = ftello(target->file);
    return checked(target, at >= 0, at);
  case ZIP_ERROR:
    return libzip_report(data, ZIP_WRITE_ERROR);
  default:
    return 0;
  }
}

static uint64_t offset_of(const cJSON *tensor, int end) {
  return strtoull(cJSON_GetArrayItem(cJSON_GetObjectItem(tensor, "data_offsets"), end)->valuestring,
                  NULL, 10);
}

static bool add_member(Zip *zip, const cJSON *tensor, const char *spool) {
  uint64_t start = offset_of(tensor, 0);
  ZipSource *bytes =
      libzip.zip_source_file(zip, spool, start, (int64_t)(offset_of(tensor, 1) - start));
  int64_t index = bytes ? libzip.zip_file_add(zip, tensor->string, bytes, ZIP_UTF8) : -1;
  if (index < 0)
    libzip.zip_source_free(bytes);
  return index >= 0 && libzip.zip_set_file_compression(zip, (uint64_t)index, ZIP_STORED, 0) == 0 &&
         libzip.zip_file_set_mtime(zip, (uint64_t)index, MEMBER_TIME, 0) == 0;
}

Status npz_finish(Output *output) {
  char spool[64]; // it has no other name
  snprintf(spool, sizeof spool, "/proc/self/fd/%d", fileno(output->tensors.file));
  if (fflush(output->tensors.file) != 0)
    return temporary_failure(&output->tensors, errno);
  Target target = {.file = output->temporary.file};
  Zip *zip = libzip_open_archive(serve, &target, ZIP_CREATE | ZIP_TRUNCATE, NULL);
  if (!zip)
    return OUT_OF_MEMORY();
  const cJSON *tensor = output->header->child;
  while (tensor && add_member(zip, tensor, spool))
    tensor = tensor->next;
  if (!tensor && libzip.zip_close(zip) == 0)
    return OK;
  Status status = target.error ? temporary_failure(&output->temporary, target.error)
                               : FAIL(FAILED, "%s: cannot write it: %s", output->temporary.path,
                                      libzip.zip_error_strerror(libzip.zip_get_error(zip)));
  libzip.zip_discard(zip);
  return status;
}
