#include "host/engine/quantiles/ordering.h"

#include "host/base/rounding.h"

enum { VECTOR_BYTES = 16, F32_LEADING_BITS = 9 };

static KeyFormat format_of_type(Type type) {
  if (type_is_real(type))
    return (KeyFormat){KIND_REAL,
                       type == F64 ? 64 : F32_LEADING_BITS + (unsigned)fraction_bits(type)};
  return (KeyFormat){type_is_signed(type) ? KIND_SIGNED : KIND_UNSIGNED,
                     8 * (unsigned)type_size(type)};
}

KeyFormat key_format_of(const Loader *loader, unsigned value) {
  if (!loader->map.steps)
    return format_of_type(loader->element);
  const Step *steps = loader->map.steps, *step = steps + loader->steps[value];
  while (type_is_real(step->type) && (step->op == ABS || step->op == NEGATE))
    step = steps + *step->operands;
  return format_of_type(step->op == VARIABLE ? loader->inputs.types[*step->operands] : step->type);
}

Quantiles quantiles_on_device(const Job *job, const Launcher *launcher, Quantiles wanted) {
  wanted.items = (const Quantile *)launcher->table + (wanted.items - job->quantiles.table);
  return wanted;
}

Variant ordering_variant(const char *name, unsigned threads, unsigned value, KeyFormat format) {
  return (Variant){name, threads, 1,
                   .macros = {{"ORDERED_VALUE", (int)value},
                              {"KEY_KIND", (int)format.kind},
                              {"KEY_BITS", (int)format.bits}},
                   .reads = true};
}

GroupReads group_reads_of(const Job *job, const Box *box, bool may_overhang) {
  const BoxAxis *run = &box->axes[0][REDUCED];
  unsigned width = VECTOR_BYTES / (unsigned)type_size(job->type);
  GroupReads singly = {1, .is_segmented = run->length.value != box->size, box->size};
  if (singly.is_segmented || run->step.offset != 1 || box->size < width)
    return singly;
  uint64_t places = (uintptr_t)box->data / type_size(job->type) | box->size;
  for (unsigned axis = 0; axis < box->rank; axis++)
    places |= (uint64_t)box->axes[axis][KEPT].step.offset;
  bool is_ragged = places % width;
  return is_ragged && !may_overhang
             ? singly
             : (GroupReads){width, is_ragged, false,
                            quotient_up(box->size + (is_ragged ? width - 1 : 0), width)};
}

void group_reads_define(Variant *variant, GroupReads reads, unsigned loads) {
  variant->items_per_thread = loads;
  variant_define(variant, "VECTOR", (int)reads.vector);
  variant_define(variant, "RAGGED", reads.is_ragged);
  variant_define(variant, "SEGMENTED", reads.is_segmented);
  variant_define(variant, "LOADS", (int)loads);
}
