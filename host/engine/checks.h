// [check]: named conditions on the fields of a result, for any primitive.
#ifndef GPUPRIM_HOST_ENGINE_CHECKS_H
#define GPUPRIM_HOST_ENGINE_CHECKS_H

#include "host/engine/job.h"

size_t checks_count(const Config *config);
// Once the job's fields are declared: refuses a condition that could not be judged.
Status checks_validate(const Job *job);
// Gives the result its verdicts.
Status checks_judge(const Job *job, Result *result);

#endif
