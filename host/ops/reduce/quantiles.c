// `quantiles`, `method` and the op `median`: what the engine is to find, and the fields for it.
#include "host/engine/keyed.h"
#include "host/engine/quantiles/ordering.h"
#include "host/ops/reduce/reduce.h"

#include <stdlib.h>

enum { MOST_LISTED = MOST_QUANTILES - 1 };

const char *const quantile_methods[] = {"linear",   "lower",        "higher", "nearest",
                                        "midpoint", "inverted_cdf", NULL};

Status reduce_check_fraction(const Setting *setting, double fraction) {
  if (fraction > 1 && fraction <= 100)
    return REFUSE(setting, "a quantile is a fraction from 0 to 1: for %s percent, write %s",
                  numeral_of_real(fraction).text, numeral_rounded(fraction / 100, 12).text);
  return fraction >= 0 && fraction <= 1
             ? OK
             : REFUSE(setting, "a quantile is a fraction from 0 to 1, and %s is not",
                      numeral_of_real(fraction).text);
}

static unsigned short method_of(const Job *job) {
  return (unsigned short)config_count(job->config, "reduce.method", BY_LINEAR);
}

int reduce_quantile_type(const Job *job, const ReducedValue *value) {
  return method_mixes(method_of(job)) ? GPUPRIM_FIELD_F64 : field_type_of_lanes(value->type);
}

static Status take_list(Job *job, const Setting *setting, const Number *fractions, size_t count,
                        Quantile *items) {
  if (count > MOST_LISTED)
    return REFUSE(setting, "that is %zu quantiles, and the limit is %d", count, MOST_LISTED);
  for (size_t i = 0; i < count; i++) {
    TRY(reduce_check_fraction(setting, fractions[i].real));
    items[i] = (Quantile){fractions[i].real, method_of(job), FIELD_QUANTILES, (unsigned short)i,
                          (unsigned short)count};
  }
  Field *field = &job->fields[FIELD_QUANTILES];
  field->rank = 1;
  *field->shape = count;
  field->type = reduce_quantile_type(job, ((const Reduce *)job->options)->declared);
  return OK;
}

static Status read_list(Job *job, Quantile *items, unsigned *count) {
  const Setting *setting = config_find(job->config, "reduce.quantiles");
  Number *fractions;
  size_t listed;
  Status status = option_parse_list(setting->text, &fractions, &listed);
  if (status == INVALID)
    return REFUSE(setting, "%s%s", error_message(),
                  strchr(setting->text, '%') ? ": write 50% as 0.5" : "");
  TRY(status);
  status = take_list(job, setting, fractions, listed, items);
  *count = (unsigned)listed;
  free(fractions);
  return status;
}

static int by_fraction(const void *left, const void *right) {
  const Quantile *a = left, *b = right;
  return (a->fraction > b->fraction) - (a->fraction < b->fraction);
}

// Those of quantile() in [fields].
static unsigned add_aggregates(Job *job, unsigned value, Quantile *items) {
  const Formulas *formulas = &((const Reduce *)job->options)->formulas;
  unsigned count = 0;
  for (unsigned i = 0; i < formulas->aggregate_count; i++)
    if (formulas->aggregates[i].value == value &&
        formulas->aggregates[i].field == FIELD_QUANTILES) {
      items[count++] = (Quantile){formulas->aggregates[i].fraction, method_of(job),
                                  (unsigned short)formulas->aggregates[i].place.slot, 0, 1};
      job->table_hash = 31 * job->table_hash + bits_of_f64(formulas->aggregates[i].fraction);
    }
  return count;
}

// `own` is its number in the loader, if it is of this stage.
static Status declare_value(Job *job, unsigned number, unsigned own) {
  const Reduce *reduce = job->options;
  const ReducedValue *value = &reduce->declared[number];
  JobQuantiles *all = &job->quantiles;
  if (!all->table &&
      !(all->table = calloc(MOST_LISTED + MOST_VALUES + MOST_AGGREGATES, sizeof(Quantile))))
    return OUT_OF_MEMORY();
  Quantile *items = all->table + job->table_bytes / sizeof(Quantile);
  unsigned count = 0;
  if (value->ops & OP_QUANTILES)
    TRY(read_list(job, items, &count));
  if (value->ops & OP_MEDIAN)
    items[count++] = (Quantile){0.5, BY_LINEAR, (unsigned short)value->slots[FIELD_MEDIAN], 0, 1};
  count += add_aggregates(job, number, items + count);
  if (count > MOST_QUANTILES)
    return REFUSE(config_find(job->config, "reduce.quantiles"),
                  "with those of [fields] that is %u quantiles, and the limit is %d", count,
                  MOST_LISTED);
  qsort(items, count, sizeof *items, by_fraction);
  job->table_bytes += count * sizeof(Quantile);
  if (value->stage == job->stage)
    all->items[all->count++] =
        (OrderedValue){own,
                       {items, count, key_format_of(&reduce->loader, own), reduce->omit_nan,
                        value->slots[FIELD_COUNT], value->slots[FIELD_NAN_COUNT]}};
  return OK;
}

Status reduce_declare_quantiles(Job *job) {
  const Reduce *reduce = job->options;
  JobQuantiles *all = &job->quantiles;
  all->loader = &reduce->loader;
  all->are_alone = true;
  all->need_sizes = reduce_has(reduce, MAGNITUDE);
  for (unsigned i = 0, own = 0; i < reduce->declared_count; i++) {
    unsigned ops = reduce->declared[i].ops;
    if (ops & NEEDS_ORDER)
      TRY(declare_value(job, i, own));
    if (reduce->declared[i].stage != job->stage)
      continue;
    all->are_alone &=
        ops & NEEDS_ORDER && !(ops & ~(unsigned)(NEEDS_ORDER | OP_COUNT | OP_NAN_COUNT));
    own++;
  }
  if (all->count && !job_has_cells(job))
    element_groups_define(job);
  return OK;
}

void reduce_write_table(const Job *job, void *table) {
  memcpy(table, job->quantiles.table, job->table_bytes);
}

Status reduce_label_quantiles(const Job *job, Result *result) {
  const Field *declared = &job->fields[FIELD_QUANTILES];
  if (!declared->name)
    return OK;
  double *labels = calloc(*declared->shape, sizeof *labels);
  if (!labels)
    return OUT_OF_MEMORY();
  const Quantile *table = job->quantiles.table;
  for (const Quantile *each = table; each < table + job->table_bytes / sizeof *table; each++)
    if (each->slot == FIELD_QUANTILES)
      labels[each->index] = each->fraction;
  ((gpuprim_field *)result_field(result, declared->name))->labels = labels;
  return OK;
}
