// Which inputs a config reads, and of what types.
#ifndef GPUPRIM_HOST_ENGINE_JOB_INPUTS_H
#define GPUPRIM_HOST_ENGINE_JOB_INPUTS_H

#include "host/engine/job.h"

// Those of its expressions, with x first if it is one. There is at least one.
Status job_input_names(const Config *config, InputNames *names);

// Sets job->input. Without an input, the types are the config's.
Status job_learn_input(Job *job, const gpuprim_input *input);
// Warns of each [input.NAME] that nothing uses.
void job_check_input_sections(Job *job);

#endif
