// The totals of a job with cells, and the macros that tell its kernels of them.
#include "host/engine/cell_op.h"
#include "host/engine/keyed.h"

// The bits that values of a type can have, as the limbs of a sum number them.
static void find_bits(Type type, unsigned *lowest, unsigned *highest) {
  *lowest = type == F64 ? 1 : type == F32 ? EXACT_BIAS - 149 : EXACT_BIAS;
  *highest = EXACT_BIAS + (type == F64 ? 1024 : type == F32 ? 128 : 64);
}

Status cells_declare_total(Job *job, const Loader *loader, int kind, unsigned value, int *number) {
  CellTotals *totals = &job->totals;
  Total total = {(unsigned char)kind, .value = kind == TOTAL_TAKEN ? 0 : (unsigned char)value};
  if (kind >= TOTAL_SUM) {
    unsigned lowest, highest, power = kind == TOTAL_SQUARES ? 2 : 1;
    find_bits(loader->values[value], &lowest, &highest);
    total.first_limb = (unsigned char)(power * lowest / 32);
    total.limbs = (unsigned char)(limbs_end(power * highest) - total.first_limb);
  }
  totals->loader = loader;
  for (*number = 0; *number < (int)totals->count; ++*number)
    if (totals->items[*number].kind == total.kind && totals->items[*number].value == total.value)
      return OK;
  if (totals->count == MOST_TOTALS)
    return REFUSE(job->grouping.setting,
                  "a group can keep at most %d running totals: ask for fewer aggregates",
                  MOST_TOTALS);
  totals->items[totals->count++] = total;
  return OK;
}

Status cells_add_key(const Job *job, Loader *loader) {
  const Setting *by = job->grouping.setting, *every = config_find_op_key(job->config, "every");
  int key = variables_key(&loader->inputs);
  if (every && key < 0)
    return REFUSE(every, "that needs `by` to name a column of times in a table, as in by = time");
  if (key >= 0 && job->grouping.count)
    return REFUSE(job->grouping.count, "the cells of %s are the groups: remove this", by->text);
  return job->grouping.kind != BY_KEYS ? OK
         : key >= 0                    ? loader_add_input(loader, by, key)
                                       : loader_add(loader, by, by->text);
}

void cells_define(Job *job, unsigned group_cells, bool omits_nan, int slot, const char *outside) {
  CellTotals *totals = &job->totals;
  Code *code = &job->code;
  totals->group_cells = group_cells;
  totals->omits_nan = omits_nan;
  totals->outside_slot = job->grouping.kind == BY_KEYS ? slot : -1;
  if (totals->outside_slot >= 0)
    job->fields[slot] = (Field){outside, GPUPRIM_FIELD_U64, .is_shared = true};
  element_groups_define(job);
  for (unsigned i = 0; i < totals->count; i++)
    text_printf(&code->macros, "%s{%u, %u}", i ? ", " : "#define TOTALS {", totals->items[i].kind,
                totals->items[i].value);
  text_printf(&code->macros, "}\n");
}
