// A CUDA file that a config names.
#ifndef GPUPRIM_HOST_CONFIG_SOURCE_FILE_H
#define GPUPRIM_HOST_CONFIG_SOURCE_FILE_H

#include "host/config/config.h"
#include "runtime/user_source.h"

#include <stdlib.h>

typedef struct {
  char *path;
  Text text;
} SourceFile;

// Free it even if this fails.
static inline Status source_file_read(SourceFile *file, const Setting *setting) {
  if (!(file->path = strdup(setting->text)))
    return OUT_OF_MEMORY();
  Status status = user_source_read(file->path, &file->text, &(bool){false});
  if (status == INVALID)
    setting_blame(setting);
  return status;
}

static inline void source_file_free(SourceFile *file) {
  free(file->path);
  text_free(&file->text);
}

#endif
