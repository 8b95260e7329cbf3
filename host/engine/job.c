#include "host/engine/job.h"

#include "host/base/names.h"
#include "host/config/defines.h"
#include "host/engine/checks.h"
#include "host/engine/job_inputs.h"
#include "host/engine/op.h"
#include "host/engine/tuning_record.h"
#include "host/io/input_shape.h"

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
    {"replays", OPTION_WORD, "yes: an update in a CUDA graph adds its array at every launch",
     .words = switch_words},
    {"slow_f64", OPTION_WORD, "yes: kernels avoid f64, as by default on cards where it is slow",
     true, .words = switch_words},
    {"line_info", OPTION_WORD,
     "yes: the PTX and the cubin say which line of the source each instruction is from",
     .words = switch_words, .is_incidental = true},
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
  if (algorithm && word_find(job->op->algorithms, algorithm->text, strlen(algorithm->text),
                             "algorithm", &tuning->algorithm) != OK)
    return REFUSE(algorithm, "%s", error_message());
  return OK;
}

// Settings are tuned together, so a record that the config contradicts is not used at all.
static void apply_record(Job *job, const char *device) {
  Config *record = record_read(job, device);
  Tuning tuned;
  bool applies = record && read_tuning(job, record, &tuned) == OK;
  for (size_t i = 0; applies && i < TUNING_KEYS; i++)
    applies =
        tuning_at(&job->tuning, i) == AUTO || tuning_at(&job->tuning, i) == tuning_at(&tuned, i);
  if (applies)
    job->tuning = tuned;
  config_destroy(record);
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
  const char *const *words = index == 0 ? job->op->algorithms : options[index].words;
  if (value != AUTO && !words)
    return numeral_of_whole(value);
  const char *word = value == AUTO ? "auto" : words[value];
  Numeral text;
  snprintf(text.text, sizeof text.text, "%.*s", (int)strcspn(word, "|"), word);
  return text;
}

static Status refuse_foreign_sections(const Config *config, const Op *op) {
  for (const Setting *each = config->settings; each; each = each->next) {
    if (each->section == &fields_section && !op->takes_fields)
      return REFUSE(each, "[fields] cannot stand beside [%s]: it needs [reduce] or [integrate]",
                    op->section.name);
    if (each->section == &named_input_section && op->reads != READS_INPUT)
      return REFUSE(each, "[%s] reads no input", op->section.name);
    for (Schema at = config->schema; *at; at++)
      if ((*at)->is_op && ((const Op *)*at)->companion == each->section &&
          op->companion != each->section)
        return REFUSE(each, "[%s] cannot stand beside [%s]: it needs [%s]", each->title,
                      op->section.name, (*at)->name);
  }
  return OK;
}

static Status no_op(const Config *config) {
  error_format("no section names a primitive: add one of");
  for (Schema at = config->schema; *at; at++)
    if ((*at)->is_op)
      error_format("%s [%s]", error_message(), (*at)->name);
  config_blame(config, "");
  return INVALID;
}

Field job_field_for(const Job *job, size_t slot, const Groups *groups) {
  Field field = job->fields[slot];
  if (job->lists.most)
    *field.shape = !groups                              ? job->lists.most
                   : groups->count && !groups->elements ? 0
                                                        : MIN(groups->size, job->lists.most);
  return field;
}

void job_set_list_length(Job *job, uint64_t length) {
  job->record_bytes += (length - job->lists.length) * job->lists.item_bytes;
  job->lists.length = length;
  for (size_t slot = 0; job->lists.most && slot < job->slot_count; slot++)
    *job->fields[slot].shape = length;
}

// The op, the config, the input and the tuning are set.
static Status configure(Job *job) {
  job->type = variables_widest(&job->input.variables);
  job->slot_count = USUAL_FIELDS;
  job->passes = job->stages = 1;
  job->has_replays = config_count(job->config, "kernel.replays", false);
  job->most_items = UINT64_MAX;
  job->elements_per_item = job->item_cost = 1;
  job->work_bytes = MIN(job->input.count, UINT64_MAX / 8 / MOST_INPUTS) * job_element_bytes(job);
  if (!(job->options = calloc(1, MAX(job->op->options_bytes, 1))))
    return OUT_OF_MEMORY();
  if (job->op->groups)
    TRY(grouping_configure(&job->grouping, job->config));
  TRY(job->op->configure(job));
  job_settle_stage(job);
  TRY(checks_validate(job));
  if (!job_is_flat(job)) {
    if (!job_has_algorithms(job))
      setting_warn_if_set(config_find(job->config, "kernel.algorithm"), &job->warnings,
                          "groups, fields, weights and lists have one algorithm");
    setting_warn_if_set(config_find(job->config, "kernel.cooperative"), &job->warnings,
                        "no kernel for groups, fields, weights or ranks is cooperative");
  }
  if (!job_reads_axes(job) && !job_has_operands(job) && !job->arrays.is_sparse) {
    setting_warn_if_set(config_find(job->config, "input.join"), &job->warnings,
                        "there is neither axis nor block");
    setting_warn_if_set(config_find(job->config, "input.shape"), &job->warnings,
                        "there is neither axis nor block");
  }
  job_check_input_sections(job);
  if (job->op->reads != READS_ARGUMENTS)
    TRY(defines_check(job->config, "", &job->warnings));
  if (job->op->reads == READS_INDICES)
    setting_warn_if_set(config_find(job->config, "kernel.items_per_thread"), &job->warnings,
                        "this primitive reads no input");
  job->needs_order |= job_has_arrays(job);
  TRY(text_check(&job->code.macros));
  return warnings_check(&job->warnings);
}

// Settings that were tuned for short rows are no guide to those for columns.
static void classify_groups(Job *job, const Input *input) {
  Shape shape;
  Groups groups;
  if (input_shape(input, job->config, &shape) == OK &&
      groups_of(&groups, job_has_axes(job) ? &job->grouping : &job->arrays.along, &shape) == OK &&
      groups.elements)
    snprintf(job->input.groups, sizeof job->input.groups, "%s of about 4^%d",
             groups.axes[groups.rank - 1].tile > 1 ? "rows" : "columns",
             (63 - __builtin_clzll(groups.size)) / 2);
}

Status job_create(Job *job, Config *config, const Input *input, const char *device,
                  unsigned stage) {
  *job = (Job){.op = op_of(config), config, .stage = stage};
  if (!job->op)
    return no_op(config);
  TRY(defines_evaluate(config, job->op->reads == READS_INDICES));
  bool is_built_in = job->op->reads != READS_ARGUMENTS;
  if (job->op->reads == READS_INPUT)
    TRY(job_learn_input(job, input));
  TRY(refuse_foreign_sections(config, job->op));
  TRY(read_tuning(job, config, &job->tuning));
  TRY(configure(job));
  if (job_reads_axes(job) && input)
    classify_groups(job, input);
  if (device && is_built_in && config_count(config, "kernel.tuned", true))
    apply_record(job, device);
  note_origins(job, config);
  return OK;
}

Status job_renew(Job *job, const Job *old, Config *config) {
  *job = (Job){.op = old->op, config, old->input, old->tuning, .stage = old->stage};
  TRY(defines_evaluate(config, job->op->reads == READS_INDICES));
  memcpy(job->origins, old->origins, sizeof job->origins);
  TRY(configure(job));
  job_set_list_length(job, old->lists.length);
  if (job->stages != old->stages || job->state_bytes != old->state_bytes ||
      job->table_bytes != old->table_bytes ||
      strcmp(text_string(&job->code.macros), text_string(&old->code.macros)) != 0)
    return FAIL(
        INVALID,
        "that needs other kernels, and so a new plan: the number of bins, the form of an "
        "expression, "
        "its exponents and integer divisors, and whether it works on integers are compiled in");
  return OK;
}

void job_free(Job *job) {
  if (job->options && job->op->release)
    job->op->release(job);
  free(job->options);
  text_free(&job->code.macros);
  strings_free(&job->code.texts);
  warnings_free(&job->warnings);
}
