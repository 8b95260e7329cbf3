// Finding the fields that a caller names.
#ifndef GPUPRIM_HOST_API_FIELDS_H
#define GPUPRIM_HOST_API_FIELDS_H

#include "host/engine/job.h"

Status field_find_slot(const Job *job, const char *name, size_t *slot);
// -1 if it is none of the job's arrays.
int field_find_array(const Job *job, const char *name);
// An error if only the data can tell how long the fields are.
Status field_check_groups_are_counted(const Job *job);

#endif
