// New numbers for a live plan. Its job is made afresh from a changed config, and takes the old
// one's place if the same kernels serve it. The device is not touched, so nothing waits.
#include "host/config/defines.h"
#include "host/engine/op.h"
#include "host/engine/plan.h"

#include <stdio.h>

static Status refuse_fixed(const Plan *plan, const Setting *setting) {
  const Section *section = &plan->job.op->section;
  error_format("this key is fixed in a live plan, where only the names of [define]");
  for (const Option *option = section->options; option->name; option++)
    if (option->change != CHANGES_NEVER)
      error_format("%s, %s.%s", error_message(), section->name, option->name);
  return REFUSE(setting, "%s can change", error_message());
}

static Status change(const Plan *plan, Config *config, const char *name, const char *value,
                     bool *spoils_state) {
  TRY(config_set(config, name, value));
  const Setting *setting, *old;
  TRY(config_look_up(config, name, &setting));
  TRY(config_look_up(plan->config, name, &old));
  if (setting->section == &fields_section && !old)
    return REFUSE(setting, "the plan has no such field");
  if (setting->option->change == CHANGES_NEVER)
    return refuse_fixed(plan, setting);
  if (setting->section == &define_section)
    TRY(define_check_used(plan->config, setting->key));
  *spoils_state |=
      setting->option->change == CHANGES_STATE && (!old || strcmp(old->text, setting->text) != 0);
  return OK;
}

// A key that only earns a warning in a config is refused here, as a name that nothing uses is.
static Status check_effect(const Job *job, const char *name) {
  char warning[2 * sizeof(Key)];
  snprintf(warning, sizeof warning, "%s has no effect", name);
  const char *line = strcasestr(text_string(&job->warnings.lines), warning);
  return line ? FAIL(INVALID, "%.*s", (int)strcspn(line, "\n"), line) : OK;
}

// So that 3 serves where 3.5 stood, also in a formula that only comes out whole.
static void keep_reals(const Config *old, Config *config) {
  for (Setting *each = config->settings; each; each = each->next)
    if (each->section == &define_section && each->option) {
      const Setting *before = config_find_under(old, &(Heading){&define_section, ""}, each->key);
      each->value.stays_real = before && define_is_real(before);
    }
}

static Status renew(Plan *plan, Config *config, Job *job, const char *const *names,
                    const char *const *values, size_t count) {
  bool spoils_state = false;
  for (size_t i = 0; i < count; i++)
    TRY(change(plan, config, names[i], values[i], &spoils_state));
  keep_reals(plan->config, config);
  TRY(job_renew(job, &plan->job, config));
  spoils_state |= job->table_hash != plan->job.table_hash;
  for (size_t i = 0; i < count; i++)
    TRY(check_effect(job, names[i]));
  TRY(plan_keep_warning(plan, job));
  // The new job does not know where the inherited fields are.
  plan->accumulator.is_stale |= plan->accumulator.inherited.is_there;
  plan->launcher.table_is_current &= !spoils_state;
  plan->accumulator.is_stale |=
      spoils_state && (!plan->accumulator.fresh || plan->accumulator.grouped.is_begun ||
                       plan->accumulator.keyed.is_begun);
  return OK;
}

Status plan_set(Plan *plan, const char *const *names, const char *const *values, size_t count) {
  if (plan->job.op->reads == READS_ARGUMENTS)
    return FAIL(INVALID, "the numbers of [%s] are macros of its kernel: make a new plan",
                plan->job.op->section.name);
  Config *config;
  Job job = {0};
  Status status = config_copy(plan->config, &config);
  if (status == OK)
    status = renew(plan, config, &job, names, values, count);
  if (status == OK && plan->earlier)
    status = plan_set(plan->earlier, names, values, count);
  job_free(status == OK ? &plan->job : &job);
  config_destroy(status == OK ? plan->config : config);
  if (status == OK) {
    plan->job = job;
    plan->config = config;
  }
  return status;
}
