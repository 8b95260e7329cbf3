// [fields]: named results. One that is an aggregate by itself is that op's field under another
// name. Any other is a formula, which is worked out for each group once its aggregates are
// finished.
#include "host/ops/reduce/reduce.h"

#include <stdlib.h>

enum { FORMULA_THREADS = 256 };

static Status find_value(Job *job, const Setting *setting, int step, unsigned *number) {
  Reduce *reduce = job->options;
  for (*number = 0; *number < reduce->value_count; ++*number)
    if (reduce->loader.steps[*number] == step)
      return OK;
  TRY(loader_add_step(&reduce->loader, setting, step));
  reduce_add_value(job, 0);
  return OK;
}

static Status check_name(const Job *job, const Setting *setting) {
  bool is_taken = job->grouping.kind == BY_KEYS && strcmp(setting->key, "outside") == 0;
  for (size_t slot = 0; slot <= FIELD_COMBINE; slot++)
    is_taken |= job->fields[slot].name && strcmp(job->fields[slot].name, setting->key) == 0;
  return is_taken ? REFUSE(setting, "the result has another field of this name: rename one") : OK;
}

static Status read_field(Job *job, const Setting *setting, Aggregates *aggregates) {
  Reduce *reduce = job->options;
  Formulas *formulas = &reduce->formulas;
  Scope scope = loader_scope(&reduce->loader);
  int step, slot;
  scope.aggregates = aggregates;
  TRY(check_name(job, setting));
  TRY(expression_extend(&formulas->expression, setting, setting->text, scope, &step));
  for (unsigned i = formulas->aggregate_count; i < aggregates->count;
       i = ++formulas->aggregate_count) {
    TRY(find_value(job, setting, aggregates->items[i].argument, &formulas->aggregates[i].value));
    formulas->aggregates[i].field = aggregates->items[i].op;
    reduce->values[formulas->aggregates[i].value].ops |= 1U << aggregates->items[i].op;
  }
  TRY(reduce_take_slot(job, setting, &slot));
  job->fields[slot] = (Field){setting->key, .type = GPUPRIM_FIELD_F64};
  const Step *last = &formulas->expression.steps[step];
  int *own = last->op == VARIABLE ? &reduce->values[formulas->aggregates[*last->operands].value]
                                         .slots[formulas->aggregates[*last->operands].field]
                                  : NULL;
  if (own && *own == NO_SLOT) {
    *own = slot;
    return OK;
  }
  formulas->steps[formulas->count] = step;
  formulas->slots[formulas->count++] = slot;
  return OK;
}

Status reduce_read_fields(Job *job) {
  Reduce *reduce = job->options;
  Aggregates aggregates = {reduce_field_names, .arguments = &reduce->loader.map};
  for (const Setting *each = NULL; (each = config_next_key(job->config, &fields_section, each));)
    TRY(read_field(job, each, &aggregates));
  if (!reduce->value_count)
    return REFUSE_SECTION(job->config, "fields",
                          "no field has an aggregate: add a line such as worst = max(abs(x - y))");
  return OK;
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
    const ReducedValue *value = &reduce->values[formulas->aggregates[i].value];
    int field = formulas->aggregates[i].field, slot = value->slots[field];
    AggregateSlot place = {slot, stored_as(job->fields[slot].type),
                           NEVER_NULL >> field & 1 ? NO_SLOT : value->slots[FIELD_COUNT]};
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
