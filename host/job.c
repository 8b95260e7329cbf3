#include "host/job.h"

#include "host/config/names.h"
#include "host/io/input.h"
#include "host/primitives/primitive.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const Option options[] = {
    {"algorithm", OPTION_TEXT, "one of the primitive's algorithms", .may_be_auto = true},
    {"block_threads", OPTION_COUNT, "threads in a block: a multiple of 32, up to 1024", true,
     .least = 32, .most = 1024, .step = 32},
    {"items_per_thread", OPTION_COUNT,
     "16-byte loads a thread, or elements where tiles are sorted: 1 to 32", true, .least = 1,
     .most = 32},
    {"max_blocks", OPTION_COUNT, "a cap on the grid", true, .least = 1, .most = INT_MAX},
    {"cooperative", OPTION_WORD, "yes: cuLaunchCooperativeKernel; no: cuLaunchKernel", true,
     .words = switch_words},
    {0},
};
const Section kernel_section = {.name = "kernel", options};

static int chosen(const Config *config, const char *name) {
  const Setting *setting = config_find(config, name);
  return setting ? (int)setting->value.count : AUTO;
}

static Status read_tuning(Job *job, const Config *config) {
  job->tuning = (Tuning){.algorithm = AUTO,
                         .block_threads = chosen(config, "kernel.block_threads"),
                         .items_per_thread = chosen(config, "kernel.items_per_thread"),
                         .max_blocks = chosen(config, "kernel.max_blocks"),
                         .cooperative = chosen(config, "kernel.cooperative")};
  const Setting *algorithm = config_find(config, "kernel.algorithm");
  if (algorithm && word_find(job->primitive->algorithms, algorithm->text, strlen(algorithm->text),
                             "algorithm", &job->tuning.algorithm) != OK)
    return REFUSE(algorithm, "%s", error_message());
  return OK;
}

static Status no_primitive(const Config *config) {
  error_format("no section names a primitive: add one of");
  for (size_t i = 0; i < primitive_count; i++)
    error_format("%s [%s]", error_message(), primitives[i]->section.name);
  config_blame(config, "");
  return INVALID;
}

Status job_create(Job *job, const Config *config, const Input *input) {
  const Setting *heading = config_primitive(config);
  *job = (Job){.stated_channels = input ? input_channels(input) : 0,
               .input_is_generated = input && input->parts.count && !input->sources};
  if (!heading)
    return no_primitive(config);
  job->primitive = primitive_of(heading->section);
  if (!job->primitive->run)
    TRY(input ? input_type(input, &job->type) : input_configured_type(config, &job->type));
  uint64_t chunk = config_count(config, "input.chunk", UINT64_MAX) / type_size(job->type);
  job->largest_chunk = MAX(MIN(chunk, input ? input->count : UNKNOWN_COUNT), 1);
  TRY(read_tuning(job, config));
  if (!(job->options = calloc(1, job->primitive->options_bytes)))
    return OUT_OF_MEMORY();
  return job->primitive->configure(job, config);
}

void job_free(Job *job) {
  if (job->options && job->primitive->release)
    job->primitive->release(job);
  free(job->options);
}
