// [fields]: named results. One that is an aggregate by itself is that op's field under another
// name. Any other is a formula, which is worked out for each group once its aggregates are
// finished.
#include "host/ops/reduce/reduce.h"

#include <stdlib.h>

enum { FORMULA_THREADS = 256 };

static Status find_value(Job *job, const Setting *setting, int step, unsigned *number) {
  Reduce *reduce = job->options;
  for (*number = 0; *number < reduce->declared_count; ++*number)
    if (reduce->loader.steps[*number] == step)
      return OK;
  TRY(loader_add_step(&reduce->loader, setting, step));
  reduce_add_value(job, 0);
  return OK;
}

static Status find_infinities(Job *job, const Setting *setting, int step, unsigned *number) {
  Loader *loader = &((Reduce *)job->options)->loader;
  TRY(expression_add_isinf(&loader->map, loader->real, step, &step));
  return find_value(job, setting, step, number);
}

Status reduce_add_inf_count(Job *job, int step) {
  const Setting *ops = config_find(job->config, "reduce.ops");
  unsigned number;
  TRY(find_infinities(job, ops, step, &number));
  ReducedValue *value = &((Reduce *)job->options)->declared[number];
  value->ops = OP_SUM;
  TRY(reduce_take_slot(job, ops, &value->slots[FIELD_SUM]));
  job->fields[value->slots[FIELD_SUM]].name = reduce_field_names[WORD_INF_COUNT];
  return OK;
}

static Status check_name(const Job *job, const Setting *setting) {
  bool is_taken = job->grouping.kind == BY_KEYS &&
                  (strcmp(setting->key, "outside") == 0 ||
                   (job_names_groups(job) && strcmp(setting->key, "keys") == 0));
  for (const Field *field = job->fields; field < job->fields + job->slot_count; field++)
    is_taken |= field->name && field->use == SHOWN && strcmp(field->name, setting->key) == 0;
  return is_taken ? REFUSE(setting, "the result has another field of this name: rename one") : OK;
}

static Status add_quantile(Job *job, const Setting *setting, unsigned number, double fraction) {
  Reduce *reduce = job->options;
  Formulas *formulas = &reduce->formulas;
  ReducedValue *value = &reduce->declared[formulas->aggregates[number].value];
  int *slot = &formulas->aggregates[number].place.slot;
  TRY(reduce_check_fraction(setting, fraction));
  TRY(reduce_take_slot(job, setting, slot));
  job->fields[*slot] = (Field){"quantile", reduce_quantile_type(job, value), .use = HIDDEN};
  formulas->aggregates[number].fraction = fraction;
  value->ops |= OP_RANKED;
  return OK;
}

static Status add_aggregate(Job *job, const Setting *setting, const Aggregates *aggregates) {
  Reduce *reduce = job->options;
  Formulas *formulas = &reduce->formulas;
  unsigned number = formulas->aggregate_count++, *value = &formulas->aggregates[number].value;
  int word = aggregates->items[number].op;
  TRY((word == WORD_INF_COUNT ? find_infinities : find_value)(
      job, setting, aggregates->items[number].argument, value));
  reduce->declared[*value].stage = aggregates->items[number].stage;
  job->stages = MAX(job->stages, aggregates->items[number].stage + 1);
  formulas->aggregates[number].field = word == WORD_INF_COUNT  ? FIELD_SUM
                                       : word == WORD_QUANTILE ? FIELD_QUANTILES
                                                               : word;
  if (word == WORD_QUANTILE)
    return add_quantile(job, setting, number, aggregates->items[number].fraction);
  reduce->declared[*value].ops |= 1U << formulas->aggregates[number].field;
  return OK;
}

static void add_formula(Formulas *formulas, int step, int slot) {
  formulas->steps[formulas->count] = step;
  formulas->slots[formulas->count++] = slot;
}

static Status read_field(Job *job, const Setting *setting, Aggregates *aggregates) {
  Reduce *reduce = job->options;
  Formulas *formulas = &reduce->formulas;
  Scope scope = loader_scope(&reduce->loader);
  int step, slot;
  scope.aggregates = aggregates;
  TRY(check_name(job, setting));
  TRY(expression_extend(&formulas->expression, setting, setting->text, scope, &step));
  while (formulas->aggregate_count < aggregates->count)
    TRY(add_aggregate(job, setting, aggregates));
  TRY(reduce_take_slot(job, setting, &slot));
  job->fields[slot] = (Field){setting->key, .type = GPUPRIM_FIELD_F64};
  const Step *last = &formulas->expression.steps[step];
  if (last->op == VARIABLE) {
    int field = formulas->aggregates[*last->operands].field;
    ReducedValue *value = &reduce->declared[formulas->aggregates[*last->operands].value];
    if (field != FIELD_QUANTILES && value->slots[field] == NO_SLOT) {
      value->slots[field] = slot;
      return OK;
    }
    if (reduce_meaning(job, value, field) == GPUPRIM_MEANS_TIME)
      job->fields[slot].meaning = GPUPRIM_MEANS_TIME;
  }
  add_formula(formulas, step, slot);
  return OK;
}

// Each is a hidden formula. The job's first numbers say where they stand.
static Status add_group_values(Job *job, const Aggregates *aggregates) {
  Reduce *reduce = job->options;
  job_settle_stage(job);
  job->group_values = &reduce->loader.group_values;
  job->needs_order |= job->stages > 1 && job_has_axes(job);
  for (unsigned i = 0; i < aggregates->group_value_count; i++) {
    int *slot = &job->group_value_slots[i];
    TRY(reduce_take_slot(job, config_op(job->config), slot));
    job->fields[*slot] = (Field){"group value", GPUPRIM_FIELD_F64, .use = HIDDEN};
    add_formula(&reduce->formulas, aggregates->group_values[i].step, *slot);
  }
  if (job->stage)
    job->code.number_count = 1 + (job->group_values->count = aggregates->group_value_count);
  return OK;
}

Status reduce_read_fields(Job *job) {
  Reduce *reduce = job->options;
  Aggregates aggregates = {reduce_field_names, .arguments = &reduce->loader.map};
  for (const Setting *each = NULL; (each = config_next_key(job->config, &fields_section, each));)
    TRY(read_field(job, each, &aggregates));
  if (!reduce->declared_count)
    return REFUSE_SECTION(job->config, "fields",
                          "no field has an aggregate: add a line such as worst = max(abs(x - y))");
  return add_group_values(job, &aggregates);
}

static int stored_as(int type) {
  return type == GPUPRIM_FIELD_F64   ? STORED_F64
         : type == GPUPRIM_FIELD_U64 ? STORED_U64
         : type == GPUPRIM_FIELD_I64 ? STORED_I64
                                     : STORED_I128;
}

void reduce_declare_formulas(Job *job) {
  Reduce *reduce = job->options;
  Formulas *formulas = &reduce->formulas;
  Text *macros = &job->code.macros;
  if (!formulas->count)
    return;
  text_printf(macros, "#define AGGREGATES(X)");
  for (unsigned i = 0; i < formulas->aggregate_count; i++) {
    const ReducedValue *value = &reduce->declared[formulas->aggregates[i].value];
    int field = formulas->aggregates[i].field,
        slot = field == FIELD_QUANTILES ? formulas->aggregates[i].place.slot : value->slots[field];
    AggregateSlot place = {value->stage > job->stage ? NO_SLOT : slot,
                           stored_as(job->fields[slot].type),
                           NEVER_NULL >> field & 1 ? NO_SLOT : value->slots[FIELD_COUNT]};
    job->fields[slot].is_inherited = value->stage < job->stage;
    formulas->aggregates[i].place = place;
    job->fields[slot].feeds_others = true;
    if (place.count_slot != NO_SLOT)
      job->fields[place.count_slot].feeds_others = true;
    text_printf(macros, " X(%u, %d, %d, %d)", i, place.slot, place.stored, place.count_slot);
  }
  for (unsigned i = 0; i < formulas->count; i++)
    text_printf(macros, "%s%d", i ? ", " : "\n#define FORMULA_SLOTS {", formulas->slots[i]);
  text_printf(macros, "}\n");
  code_define_tuple(&job->code, "FORMULAS", &formulas->expression, formulas->steps,
                    formulas->count);
}

void formulas_load(const Formulas *formulas, const Outputs *outputs, uint64_t first, size_t count,
                   Lane *lanes, const Lane **variables) {
  for (unsigned i = 0; i < formulas->aggregate_count; i++, lanes += MOST_ITEMS) {
    variables[i] = lanes;
    for (size_t group = 0; group < count; group++)
      lanes[group].real = aggregate_at(outputs, formulas->aggregates[i].place, first + group);
  }
}

static Status derive_on_cpu(const Formulas *formulas, const Outputs *outputs, uint64_t groups) {
  // A field that nobody wants goes to the last lanes.
  Lane *lanes = calloc((size_t)formulas->aggregate_count + 1, MOST_ITEMS * sizeof *lanes),
       *results[MOST_AGGREGATES];
  const Lane *variables[MOST_AGGREGATES];
  if (!lanes)
    return OUT_OF_MEMORY();
  for (uint64_t first = 0; first < groups; first += MOST_ITEMS) {
    size_t count = MIN(groups - first, MOST_ITEMS);
    formulas_load(formulas, outputs, first, count, lanes, variables);
    for (unsigned i = 0; i < formulas->count; i++) {
      Lane *field = outputs->fields[formulas->slots[i]];
      results[i] = field ? field + first : lanes + (size_t)formulas->aggregate_count * MOST_ITEMS;
    }
    expression_evaluate_steps(&formulas->expression, variables, count, formulas->steps,
                              formulas->count, results);
  }
  free(lanes);
  return OK;
}

Status reduce_derive(const Job *job, Launcher *launcher, const Outputs *outputs, uint64_t groups,
                     CUstream stream) {
  const Formulas *formulas = &((const Reduce *)job->options)->formulas;
  if (!formulas->count || !groups)
    return OK;
  if (!launcher)
    return derive_on_cpu(formulas, outputs, groups);
  Kernel *kernel;
  TRY(launcher_variants(launcher, job,
                        &(Variant){"reduce_formulas", FORMULA_THREADS, .items_per_thread = 1}, 1,
                        &kernel));
  return kernel_launch(kernel, groups / FORMULA_THREADS + 1, stream,
                       (void *[]){(void *)outputs, &groups, (void *)job->code.numbers});
}
