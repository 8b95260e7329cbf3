// Tuning records: the settings that won for one kind of work on one device. Each is a config with
// only [kernel], in the cache's folder. docs/tuning.md describes them.
#ifndef GPUPRIM_HOST_ENGINE_TUNING_RECORD_H
#define GPUPRIM_HOST_ENGINE_TUNING_RECORD_H

#include "host/engine/job.h"
#include "runtime/text.h"

// NULL if there is none that can be read.
Config *record_read(const Job *job, const char *device);
// Stores the job's tuning, and appends the file's path.
Status record_write(const Job *job, const char *device, Text *path);
Status record_list(Schema schema, const char *folder, Strings *paths);

#endif
