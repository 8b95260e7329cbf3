#include "host/engine/job_inputs.h"

#include "host/engine/op.h"
#include "host/io/input.h"

#include <strings.h>

// Its faults are reported when it is parsed with the inputs' types.
static Status find_in(Expression *steps, const Setting *setting, Aggregates *aggregates,
                      InputNames *found) {
  Status status =
      expression_extend(steps, setting, setting->text,
                        (Scope){.real = F64, .found = found, .aggregates = aggregates}, &(int){0});
  return status == INVALID ? OK : status;
}

static Status find_in_all(const Config *config, const Op *op, InputNames *found) {
  Expression steps = {0}, formulas = {0}, arguments = {0};
  Aggregates aggregates = {op->aggregates, .arguments = &arguments};
  Status status = OK;
  for (const Setting *each = config->settings; status == OK && each; each = each->next) {
    steps.length = 0;
    if (!each->option ||
        (each->section->is_op && strcmp(each->key, "by") == 0 && each != grouping_setting(config)))
      continue;
    if (each->option->reads_inputs)
      status = find_in(&steps, each, NULL, found);
    else if (each->section == &fields_section && op->aggregates)
      status = find_in(&formulas, each, &aggregates, found);
  }
  expression_free(&steps);
  expression_free(&formulas);
  expression_free(&arguments);
  return status;
}

static void put_x_first(InputNames *names) {
  for (unsigned i = 1; i < names->count; i++)
    if (strcmp(names->names[i], "x") == 0) {
      const Setting *user = names->users[i];
      unsigned char use = names->uses[i];
      memmove(names->uses + 1, names->uses, i);
      *names->uses = use;
      memmove(names->names + 1, names->names, i * sizeof(Key));
      for (unsigned at = i; at; at--)
        names->users[at] = names->users[at - 1];
      memcpy(names->names, "x", 2);
      *names->users = user;
    }
}

Status job_input_names(const Config *config, InputNames *names) {
  const Op *op = op_of(config);
  names->count = 0;
  if (op)
    TRY(find_in_all(config, op, names));
  if (op && op->add_implied_inputs)
    op->add_implied_inputs(config, names);
  if (!names->count)
    input_names_add(names, "x", 1, NULL);
  if (names->count > MOST_INPUTS)
    return REFUSE(names->users[MOST_INPUTS - 1] ? names->users[MOST_INPUTS - 1] : config_op(config),
                  "a job reads at most %d inputs side by side", MOST_INPUTS);
  put_x_first(names);
  return OK;
}

static Status configured_type(const Config *config, const char *name, Type *type) {
  const Setting *own = config_find_named(config, "input", name, "type");
  *type = own ? (Type)own->value.count : TYPE_COUNT;
  return own ? OK : input_configured_type(config, type);
}

// A name without a section is left out, for its expression to refuse.
static Status learn_from_config(Job *job) {
  const Config *config = job->config;
  const Setting *offsets = grouping_offsets_setting(config);
  Variables *variables = &job->input.variables;
  InputNames names;
  TRY(job_input_names(config, &names));
  for (unsigned i = 0; i < names.count; i++)
    if (strcmp(names.names[i], "x") == 0 || config_find_named(config, "input", names.names[i], ""))
      memcpy(variables->names[variables->count++], names.names[i], sizeof(Key));
  if (!variables->count)
    memcpy(variables->names[variables->count++], "x", 2);
  for (unsigned i = 0; i < variables->count; i++)
    TRY(configured_type(config, variables->names[i], &variables->types[i]));
  job->input.count = config_count(config, "input.count", UNKNOWN_COUNT);
  const Setting *type = offsets ? config_find_named(config, "input", offsets->text, "type") : NULL;
  job->input.offset_type = type ? (Type)type->value.count : I64;
  return type && (type_is_real(job->input.offset_type) || job->input.offset_type == BOOL)
             ? REFUSE(type, "offsets are integers")
             : OK;
}

Status job_learn_input(Job *job, const Input *input) {
  if (!input)
    return learn_from_config(job);
  job->input = (InputFacts){true, input->generated != NULL, .offset_type = I64,
                            .channels = input_channels(input), .count = input->chosen.count};
  return input_variables(input, &job->input.variables);
}

void job_check_input_sections(Job *job) {
  const Variables *variables = &job->input.variables;
  const Setting *offsets = grouping_offsets_setting(job->config);
  for (const Setting *each = NULL;
       (each = config_next_heading(job->config, &named_input_section, each));) {
    bool is_used = offsets && strcasecmp(offsets->text, title_name(each->title)) == 0;
    for (unsigned i = 0; i < variables->count; i++)
      is_used |= strcasecmp(variables->names[i], title_name(each->title)) == 0;
    if (!is_used)
      warn(&job->warnings, "[%s] has no effect: nothing uses this name", each->title);
  }
}
