// What a reduction's ops need: the members of its states, its fields, and its kernels' macros.
#include "host/ops/reduce/reduce.h"
#include "kernels/common/edges.h"

static bool drops_elements(const Reduce *reduce, const ReducedValue *value) {
  return reduce->loader.where.steps || (reduce->omit_nan && type_is_real(value->type));
}

// An extreme with a position has its value too. Groups find the value apart, which is quicker.
static unsigned members_needed(const Job *job, const ReducedValue *value) {
  const Reduce *reduce = job->options;
  bool has_groups = job_has_groups(job) || job->has_only_boxes;
  unsigned ops = value->ops, placed = has_groups ? ops & ~(OP_MIN | OP_MAX) : ops,
           bounded = ops - placed;
  int sum = !type_is_real(value->type) ? INTEGER_SUM : reduce->is_fast ? FAST_SUM : EXACT_SUM;
  bool counts = drops_elements(reduce, value) || ops & OP_NAN_COUNT ||
                (job->has_replays && !has_groups && ops & ~(OP_SUM | OP_NORM));
  bool is_inexact =
      (ops & NEEDS_SUM && sum == FAST_SUM) || value->noise > 0 ||
      (ops & OP_COMBINE && expression_noise(&reduce->combine.expression, ROUNDED) > 0);
  return counts << COUNTS | !!(ops & NEEDS_SUM) << sum | !!(ops & NEEDS_MOMENTS) << MOMENTS |
         !!(placed & NEEDS_LEAST) << LEAST | !!(placed & NEEDS_GREATEST) << GREATEST |
         !!(bounded & OP_MIN) << LOWEST | !!(bounded & OP_MAX) << HIGHEST |
         !!(ops & OP_ABSMAX) << LARGEST | !!(ops & OP_NORM) << SQUARES |
         !!(ops & OP_COMBINE) << COMBINED | is_inexact << MAGNITUDE;
}

// The most binary digits that a step's value can have.
static int digits_of(const Loader *loader, int at) {
  const Step *step = &loader->map.steps[at];
  int digits = F64_DIGITS;
  if (step->op == VARIABLE && type_is_real(step->type) && *step->operands < MOST_INPUTS)
    digits = fraction_bits(loader->inputs.types[*step->operands]) + 1;
  else if (step->op == CONVERT || step->op == ABS || step->op == NEGATE)
    digits = digits_of(loader, *step->operands);
  else if (step->op == MULTIPLY && (digits = digits_of(loader, step->operands[0])) < F32_DIGITS)
    digits += digits_of(loader, step->operands[1]);
  return MIN(digits, step->type == F32 ? F32_DIGITS : F64_DIGITS);
}

static unsigned kind_of(Type type) {
  return type_is_real(type) ? KIND_REAL : type_is_signed(type) ? KIND_SIGNED : KIND_UNSIGNED;
}

static Type combined_type(const Reduce *reduce) {
  return reduce->combine.expression.steps ? expression_type(&reduce->combine.expression) : I64;
}

// There may be billions of groups, so their integers take 64 bits wherever those are sure to do.
static int value_field_type(const Job *job, Type type) {
  return !job_has_groups(job) || type_is_real(type) ? field_type_of(type)
         : type == U64                              ? GPUPRIM_FIELD_U64
                                                    : GPUPRIM_FIELD_I64;
}

static int field_type(const Job *job, Type value, int field) {
  const Reduce *reduce = job->options;
  switch (field) {
  case FIELD_SUM:
    return type_size(job->type) > 2 || !loader_is_plain(&reduce->loader)
               ? field_type_of(value)
               : value_field_type(job, value);
  case FIELD_MIN:
  case FIELD_MAX:
    return value_field_type(job, value);
  case FIELD_ABSMAX:
    return value_field_type(job, type_is_real(value) ? value : U64);
  case FIELD_COMBINE:
    return value_field_type(job, combined_type(reduce));
  case FIELD_ARGMIN:
  case FIELD_ARGMAX:
    return job_has_groups(job) ? GPUPRIM_FIELD_I64 : GPUPRIM_FIELD_U64;
  case FIELD_NAN_COUNT:
  case FIELD_COUNT:
    return GPUPRIM_FIELD_U64;
  default:
    return GPUPRIM_FIELD_F64;
  }
}

static const char *name_of(int field) {
  return field < FIELD_QUANTILES    ? reduce_field_names[field]
         : field == FIELD_QUANTILES ? "quantiles"
         : field == FIELD_COMBINE   ? "combine"
                                    : "magnitude";
}

void reduce_add_value(Job *job, unsigned ops) {
  Reduce *reduce = job->options;
  unsigned number = reduce->declared_count++;
  ReducedValue *value = &reduce->declared[number];
  *value = (ReducedValue){ops, .type = reduce->loader.values[number],
                          .noise = loader_noise(&reduce->loader, number)};
  for (int field = 0; field <= FIELD_MAGNITUDE; field++) {
    value->slots[field] = ops >> field & 1 ? field : NO_SLOT;
    if (ops >> field & 1)
      job->fields[field].name = name_of(field);
  }
}

// Those of the ops come first, whether they are used or not.
Status reduce_take_slot(Job *job, const Setting *setting, int *slot) {
  for (*slot = FIELD_MAGNITUDE + 1; *slot < MOST_FIELDS && job->fields[*slot].name;)
    ++*slot;
  if (*slot == MOST_FIELDS)
    return REFUSE(setting,
                  "a result has room for %d fields and aggregates together, with a count for each "
                  "expression under `where` or `nan = omit`",
                  MOST_FIELDS - FIELD_MAGNITUDE - 1);
  job->slot_count = MAX(job->slot_count, (size_t)*slot + 1);
  return OK;
}

// The hidden counts tell which groups are empty, and how many elements `where` left out.
static unsigned fields_needed(const Job *job, const ReducedValue *value) {
  const Reduce *reduce = job->options;
  bool is_first = value == reduce->declared, has_sizes = value_has(value, MAGNITUDE);
  bool may_be_null = value->ops & ~(unsigned)NEVER_NULL,
       may_be_empty = drops_elements(reduce, value) || job->grouping.kind > BY_BLOCK;
  bool counts =
      (may_be_empty && (may_be_null || has_sizes)) || (is_first && reduce->loader.where.steps);
  bool counts_nans = is_first && reduce->loader.where.steps && reduce->omit_nan;
  return value->ops | (counts ? 1U << FIELD_COUNT : 0) | (counts_nans ? 1U << FIELD_NAN_COUNT : 0) |
         (has_sizes ? 1U << FIELD_MAGNITUDE : 0);
}

static bool is_truth(const Loader *loader, unsigned number) {
  return loader->map.steps &&
         operators[loader->map.steps[loader->steps[number]].op].typing >= REAL_TO_TRUTH;
}

int reduce_meaning(const Job *job, const ReducedValue *value, int field) {
  const Reduce *reduce = job->options;
  const Loader *loader = &reduce->loader;
  unsigned number = (unsigned)(value - reduce->declared);
  const Step *step = &loader->map.steps[loader->steps[number]];
  if (field == FIELD_ARGMIN || field == FIELD_ARGMAX)
    return job_has_groups(job) && job->grouping.kind == BY_AXES && job->grouping.list.count == 1
               ? GPUPRIM_MEANS_NUMBER
               : GPUPRIM_MEANS_POSITION;
  if (field == FIELD_COUNT || field == FIELD_NAN_COUNT ||
      (field == FIELD_SUM && is_truth(loader, number)))
    return GPUPRIM_MEANS_COUNT;
  bool lies_among_values = field == FIELD_MIN || field == FIELD_MAX || field == FIELD_MEAN ||
                           field == FIELD_MEDIAN || field == FIELD_QUANTILES;
  return lies_among_values && step->op == VARIABLE && *step->operands < MOST_INPUTS &&
                 loader->inputs.meanings[*step->operands] == MEANS_TIME
             ? GPUPRIM_MEANS_TIME
             : GPUPRIM_MEANS_NUMBER;
}

static Status declare_fields(Job *job, ReducedValue *value) {
  Reduction *reduction = &value->reduction;
  reduction->fields = fields_needed(job, value);
  for (int field = 0; field <= FIELD_MAGNITUDE; field++) {
    int *slot = &value->slots[field];
    if (!(reduction->fields >> field & 1))
      continue;
    if (*slot == NO_SLOT) {
      *slot = field;
      if (job->fields[field].name)
        TRY(reduce_take_slot(job, config_op(job->config), slot));
      job->fields[*slot] =
          (Field){name_of(field), .use = field == FIELD_MAGNITUDE ? HIDDEN_ON_CPU_ALONE : HIDDEN};
    }
    bool counts_infinities =
        field == FIELD_SUM && job->fields[*slot].name == reduce_field_names[WORD_INF_COUNT];
    job->fields[*slot].type =
        counts_infinities ? GPUPRIM_FIELD_U64 : field_type(job, value->type, field);
    job->fields[*slot].is_inherited = value->stage < job->stage;
    job->fields[*slot].meaning = reduce_meaning(job, value, field);
    reduction->long_fields |= (job->fields[*slot].type == GPUPRIM_FIELD_I128) << field;
    reduction->slots[field / 8] |= (uint64_t)*slot << field % 8 * 8;
  }
  return OK;
}

static unsigned with_exact_as(unsigned members, int member) {
  return members >> EXACT_SUM & 1 ? (members - (1U << EXACT_SUM)) | 1U << member : members;
}

static Status declare_value(Job *job, ReducedValue *value) {
  Reduce *reduce = job->options;
  unsigned members = members_needed(job, value);
  value->reduction = (Reduction){
      members,
      .value_kind = kind_of(value->type),
      kind_of(combined_type(reduce)),
      value->type == F32 ? (LimbWindow){F32_FIRST_LIMB, F32_LIMBS} : (LimbWindow){0, EXACT_LIMBS},
      config_count(job->config, "reduce.ddof", 0),
      lane_of_scalar(combined_type(reduce), reduce->combine.identity).bits};
  job->needs_order |= (value->ops & (OP_ARGMIN | OP_ARGMAX)) != 0;
  return declare_fields(job, value);
}

// The loader is left with the values of this stage, and any key.
static void keep_own_values(Job *job) {
  Reduce *reduce = job->options;
  Loader *loader = &reduce->loader;
  unsigned kept = 0;
  for (unsigned i = 0; i < loader->value_count; i++) {
    bool is_key = i >= reduce->declared_count;
    if (!is_key && reduce->declared[i].stage != job->stage)
      continue;
    if (!is_key)
      reduce->values[reduce->value_count++] = reduce->declared[i];
    loader->steps[kept] = loader->steps[i];
    loader->values[kept++] = loader->values[i];
  }
  loader->value_count = kept;
  if (job->stages > 1)
    expression_keep(&loader->map, loader->steps, kept);
}

static void lay_out_value(Job *job, unsigned number) {
  Reduce *reduce = job->options;
  ReducedValue *value = &reduce->values[number];
  unsigned members = value->reduction.members;
  Reduction *of_group = &value->of_group;
  *of_group = value->reduction;
  of_group->members = with_exact_as(members, PACKED_SUM) | 1U << COUNTS;
  bool is_short = value->type == F64 && reduce->loader.map.steps &&
                  digits_of(&reduce->loader, reduce->loader.steps[number]) <= F32_DIGITS;
  value->part_members = (with_exact_as(members, BRACKET) & ~(1U << MAGNITUDE)) |
                        is_short << SHORT_VALUES |
                        is_truth(&reduce->loader, number) << TRUTH_VALUES;
  value->record_offset = (unsigned)job->record_bytes;
  text_printf(&job->code.macros, "%s{%#x, %#x, %u, %u, %#x, %#x, %#llx, %#llx}",
              number ? ", " : "#define REDUCED_VALUES {", value->part_members, of_group->members,
              reduce->part_bytes, value->record_offset, of_group->fields, of_group->long_fields,
              of_group->slots[0], of_group->slots[1]);
  reduce->part_bytes += member_offset(value->part_members, EXACT_SUM);
  job->record_bytes += member_offset(of_group->members, PACKED_SUM) +
                       (value_has(value, EXACT_SUM) ? packed_bytes(of_group->window) : 0);
}

Status reduce_declare(Job *job) {
  Reduce *reduce = job->options;
  job_settle_stage(job);
  TRY(cells_add_key(job, &reduce->loader));
  for (unsigned i = 0; i < reduce->declared_count; i++)
    TRY(declare_value(job, &reduce->declared[i]));
  keep_own_values(job);
  loader_define(&reduce->loader, &job->code);
  for (unsigned i = 0; i < reduce->value_count; i++)
    lay_out_value(job, i);
  text_printf(&job->code.macros, "}\n");
  unsigned members = reduce->values->reduction.members;
  job->state_bytes = MAX(member_offset(members, PACKED_SUM), sizeof(uint64_t));
  code_define(&job->code, "STATE_MEMBERS", "%#x", members);
  code_define(&job->code, "PART_BYTES", "%u", reduce->part_bytes);
  code_define(&job->code, "RECORD_BYTES", "%zu", job->record_bytes);
  code_define(&job->code, "OMIT_NAN", "%d", reduce->omit_nan);
  if (job->grouping.kind > BY_BLOCK)
    TRY(reduce_declare_cells(job));
  TRY(reduce_declare_quantiles(job));
  reduce_declare_formulas(job);
  code_define(&job->code, "FIELD_SLOTS", "%zu", job->slot_count);
  return OK;
}
