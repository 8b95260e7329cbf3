#include "host/engine/job.h"

#include "host/base/names.h"
#include "host/config/defines.h"
#include "host/engine/op.h"
#include "host/engine/tuning_record.h"
#include "host/io/input.h"

#include <limits.h>
#include <stdio.h>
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
    {"tuned", OPTION_WORD, "no: auto ignores what gpuprim-tune has found", true,
     .words = switch_words},
    {0},
};
const Section kernel_section = {.name = "kernel", options};

static int chosen(const Config *config, const char *name) {
  const Setting *setting = config_find(config, name);
  return setting ? (int)setting->value.count : AUTO;
}

static Status read_tuning(const Job *job, const Config *config, Tuning *tuning) {
  *tuning = (Tuning){.algorithm = AUTO,
                     .block_threads = chosen(config, "kernel.block_threads"),
                     .items_per_thread = chosen(config, "kernel.items_per_thread"),
                     .max_blocks = chosen(config, "kernel.max_blocks"),
                     .cooperative = chosen(config, "kernel.cooperative")};
  const Setting *algorithm = config_find(config, "kernel.algorithm");
  if (algorithm && word_find(job->primitive->algorithms, algorithm->text, strlen(algorithm->text),
                             "algorithm", &tuning->algorithm) != OK)
    return REFUSE(algorithm, "%s", error_message());
  return OK;
}

// Settings are tuned together, so a record that the config contradicts is not used at all.
static void apply_record(Job *job, const Config *config, const char *device) {
  Config *record = record_read(job, config, device);
  Tuning tuned;
  bool applies = record && read_tuning(job, record, &tuned) == OK;
  for (size_t i = 0; applies && i < TUNING_KEYS; i++)
    applies =
        tuning_at(&job->tuning, i) == AUTO || tuning_at(&job->tuning, i) == tuning_at(&tuned, i);
  if (applies)
    job->tuning = tuned;
  gpuprim_config_destroy(record);
}

static void note_origins(Job *job, const Config *config) {
  for (size_t i = 0; i < TUNING_KEYS; i++) {
    const Setting *setting =
        config_find_under(config, &(Heading){&kernel_section, ""}, options[i].name);
    job->origins[i] = tuning_at(&job->tuning, i) == AUTO   ? "default"
                      : !setting || setting->value.is_auto ? "tuned"
                      : setting->line                      ? "config"
                                                           : "set";
  }
}

Numeral job_tuning_text(const Job *job, size_t index, int value) {
  const char *const *words = index == 0 ? job->primitive->algorithms : options[index].words;
  if (value != AUTO && !words)
    return numeral_of_whole(value);
  const char *word = value == AUTO ? "auto" : words[value];
  Numeral text;
  snprintf(text.text, sizeof text.text, "%.*s", (int)strcspn(word, "|"), word);
  return text;
}

static Status refuse_arguments(const Config *config) {
  for (const Setting *each = config->settings; each; each = each->next)
    if (each->section->is_named)
      return REFUSE(each, "[%s] describes an argument of your own kernel, so it needs [custom]",
                    each->title);
  return OK;
}

static Status no_primitive(const Config *config) {
  error_format("no section names a primitive: add one of");
  for (size_t i = 0; i < primitive_count; i++)
    error_format("%s [%s]", error_message(), primitives[i]->section.name);
  config_blame(config, "");
  return INVALID;
}

Status job_create(Job *job, const Config *config, const Input *input, const char *device) {
  const Setting *heading = config_primitive(config);
  *job = (Job){.stated_channels = input ? input_channels(input) : 0,
               .has_input = input != NULL,
               .input_is_generated = input && input->parts.count && !input->sources};
  if (!heading)
    return no_primitive(config);
  job->primitive = primitive_of(heading->section);
  if (!job->primitive->run)
    TRY(input ? input_type(input, &job->type) : input_configured_type(config, &job->type));
  uint64_t chunk = config_count(config, "input.chunk", UINT64_MAX) / type_size(job->type);
  job->largest_chunk = MAX(MIN(chunk, input ? input->count : UNKNOWN_COUNT), 1);
  uint64_t count = input ? input->chosen.count : config_count(config, "input.count", UNKNOWN_COUNT);
  job->work_bytes = MIN(count, UINT64_MAX / 8) * type_size(job->type);
  if (!job->primitive->is_users)
    TRY(refuse_arguments(config));
  TRY(read_tuning(job, config, &job->tuning));
  if (!(job->options = calloc(1, MAX(job->primitive->options_bytes, 1))))
    return OUT_OF_MEMORY();
  TRY(job->primitive->configure(job, config));
  if (!job->primitive->is_users)
    TRY(defines_check(config, "", &job->warnings));
  if (job->primitive->has_plain_launch)
    setting_warn_if_set(config_find(config, "kernel.items_per_thread"), &job->warnings,
                        "this primitive reads no input");
  job->needs_order |= job->primitive->emits != NULL;
  if (device && !job->primitive->is_users && config_count(config, "kernel.tuned", true))
    apply_record(job, config, device);
  note_origins(job, config);
  return warnings_check(&job->warnings);
}

void job_free(Job *job) {
  if (job->options && job->primitive->release)
    job->primitive->release(job);
  free(job->options);
  warnings_free(&job->warnings);
}
