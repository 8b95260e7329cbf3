// What a reduction's ops need: the members of its states, its fields, and its kernels' macros.
#include "host/ops/reduce/reduce.h"

static bool drops_elements(const Reduce *reduce) {
  return reduce->loader.where.steps || (reduce->omit_nan && type_is_real(reduce->loader.value));
}

// An extreme with a position has its value too. Groups find the value apart, which is quicker.
static unsigned members_needed(const Reduce *reduce, bool is_fast, bool has_groups) {
  const Loader *loader = &reduce->loader;
  unsigned ops = reduce->ops, placed = has_groups ? ops & ~(OP_MIN | OP_MAX) : ops,
           bounded = ops - placed;
  int sum = !type_is_real(loader->value) ? INTEGER_SUM : is_fast ? FAST_SUM : EXACT_SUM;
  bool counts = drops_elements(reduce) || ops & OP_NAN_COUNT;
  bool is_inexact = (ops & NEEDS_SUM && sum == FAST_SUM) ||
                    expression_noise(&loader->map, TRANSCENDENTAL) > 0 ||
                    expression_noise(&reduce->combine, ROUNDED) > 0;
  return counts << COUNTS | !!(ops & NEEDS_SUM) << sum | !!(ops & NEEDS_MOMENTS) << MOMENTS |
         !!(placed & NEEDS_LEAST) << LEAST | !!(placed & NEEDS_GREATEST) << GREATEST |
         !!(bounded & OP_MIN) << LOWEST | !!(bounded & OP_MAX) << HIGHEST |
         !!(ops & OP_ABSMAX) << LARGEST | !!(ops & OP_NORM) << SQUARES |
         !!reduce->combine.steps << COMBINED | is_inexact << MAGNITUDE;
}

static unsigned kind_of(Type type) {
  return type_is_real(type) ? KIND_REAL : type_is_signed(type) ? KIND_SIGNED : KIND_UNSIGNED;
}

static Type combined_type(const Reduce *reduce) {
  return reduce->combine.steps ? expression_type(&reduce->combine) : I64;
}

// There may be billions of groups, so their integers take 64 bits wherever those are sure to do.
static int value_field_type(const Job *job, Type type) {
  return !job_has_groups(job) || type_is_real(type) ? field_type_of(type)
         : type == U64                              ? GPUPRIM_FIELD_U64
                                                    : GPUPRIM_FIELD_I64;
}

static int field_type(const Job *job, int field) {
  const Reduce *reduce = job->options;
  Type value = reduce->loader.value;
  switch (field) {
  case FIELD_SUM:
    return type_size(job->type) > 2 || reduce->loader.map.steps ? field_type_of(value)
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

// The hidden counts tell which groups are empty, and how many elements `where` left out.
static void declare_fields(Job *job, Reduction *reduction) {
  const Reduce *reduce = job->options;
  unsigned shown = reduce->ops | !!reduce->combine.steps << FIELD_COMBINE;
  reduction->fields = shown | drops_elements(reduce) << FIELD_COUNT |
                      (reduce->loader.where.steps && reduce->omit_nan) << FIELD_NAN_COUNT |
                      (reduction->members >> MAGNITUDE & 1) << FIELD_MAGNITUDE;
  for (int field = 0; field <= FIELD_MAGNITUDE; field++) {
    if (!(reduction->fields >> field & 1))
      continue;
    const char *name = field < FIELD_COMBINE    ? reduce_field_names[field]
                       : field == FIELD_COMBINE ? "combine"
                                                : "magnitude";
    job->fields[field] =
        (Field){name, field_type(job, field), .needs_elements = !(NEVER_NULL >> field & 1),
                .use = shown >> field & 1         ? SHOWN
                       : field == FIELD_MAGNITUDE ? HIDDEN_ON_CPU_ALONE
                                                  : HIDDEN};
    reduction->long_fields |= (job->fields[field].type == GPUPRIM_FIELD_I128) << field;
  }
}

static unsigned with_exact_as(unsigned members, int member) {
  return members >> EXACT_SUM & 1 ? (members - (1U << EXACT_SUM)) | 1U << member : members;
}

void reduce_declare(Job *job, bool is_fast) {
  Reduce *reduce = job->options;
  unsigned members = members_needed(reduce, is_fast, job_has_groups(job));
  reduce->reduction =
      (Reduction){members,
                  .value_kind = kind_of(reduce->loader.value),
                  kind_of(combined_type(reduce)),
                  reduce->loader.value == F32 ? (LimbWindow){F32_FIRST_LIMB, F32_LIMBS}
                                              : (LimbWindow){0, EXACT_LIMBS},
                  config_count(job->config, "reduce.ddof", 0),
                  lane_of_scalar(combined_type(reduce), reduce->identity).bits};
  declare_fields(job, &reduce->reduction);
  Reduction *of_group = &reduce->of_group;
  *of_group = reduce->reduction;
  of_group->members = with_exact_as(members, PACKED_SUM) | 1U << COUNTS;
  reduce->part_members = with_exact_as(members, BRACKET) & ~(1U << MAGNITUDE);

  job->state_bytes = MAX(member_offset(members, PACKED_SUM), sizeof(uint64_t));
  job->record_bytes = member_offset(of_group->members, PACKED_SUM) +
                      (reduce_has(reduce, EXACT_SUM) ? packed_bytes(of_group->window) : 0);
  job->needs_order = reduce->ops & (OP_ARGMIN | OP_ARGMAX);
  code_define(&job->code, "STATE_MEMBERS", "%#x", members);
  code_define(&job->code, "PART_MEMBERS", "%#x", reduce->part_members);
  code_define(&job->code, "RECORD_MEMBERS", "%#x", of_group->members);
  code_define(&job->code, "FIELDS", "%#x", of_group->fields);
  code_define(&job->code, "LONG_FIELDS", "%#x", of_group->long_fields);
  code_define(&job->code, "OMIT_NAN", "%d", reduce->omit_nan);
}
