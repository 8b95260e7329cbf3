// A model's folder, or its index, as the shards of one checkpoint.
#ifndef GPUPRIM_HOST_IO_MODEL_H
#define GPUPRIM_HOST_IO_MODEL_H

#include "host/config/config.h"
#include "host/io/part.h"

// Start from {0}.
typedef struct {
  Strings shards; // their paths
  char *name;     // of the index, or else of the folder
  struct cJSON *index;
} Model;

bool model_is_at(const char *path, const Config *config);
// Free it even if this fails.
Status model_open(Model *model, const char *path);
// For the parts from `first` on, which are all the shards' tensors. Checks them against the index,
// and of two with one name keeps the one that the index means.
Status model_settle(const Model *model, PartList *parts, size_t first);
void model_free(Model *model);

#endif
