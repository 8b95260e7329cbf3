#include "host/engine/checks.h"

#include "host/base/names.h"
#include "host/engine/op.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_NAMED = 3 }; // of the groups that fail

// The name that stands for the elements that were read, unless a field has it.
static const char elements_name[] = "n";

typedef struct {
  const Setting *setting;
  InputNames names;
  const gpuprim_field *fields[MOST_INPUTS];
  const gpuprim_field *longest; // the others are repeated to its length
  Type types[MOST_INPUTS];
  Expression expression;
} Check;

#define EACH_CHECK(each, config)                                                                   \
  for (const Setting *(each) = NULL; ((each) = config_next_key(config, &check_section, each));)

size_t checks_count(const Config *config) {
  size_t count = 0;
  EACH_CHECK(each, config) { count++; }
  return count;
}

static Status find_names(Check *check) {
  Expression steps = {0};
  Status status = expression_extend(&steps, check->setting, check->setting->text,
                                    (Scope){.real = F64, .found = &check->names}, &(int){0});
  expression_free(&steps);
  TRY(status);
  if (check->names.count > MOST_INPUTS)
    return REFUSE(check->setting, "a check can name %d fields at most", MOST_INPUTS);
  return check->names.count ? OK
                            : REFUSE(check->setting, "it names no field, and so could never fail");
}

static Status refuse_name(const Setting *setting, NameSearch *search) {
  name_unknown(search, "field");
  return REFUSE(setting, "%s; a check sees only what `ops` or [fields] asks for", error_message());
}

static Status validate(const Job *job, const Setting *setting) {
  Check check = {.setting = setting};
  TRY(find_names(&check));
  // The fields of these are known only with the result.
  if (job->op->describe || job->op->reads == READS_ARGUMENTS)
    return OK;
  for (unsigned i = 0; i < check.names.count; i++) {
    const char *name = check.names.names[i];
    NameSearch search = name_search(name, strlen(name));
    bool is_known = name_offer(&search, elements_name) && strcmp(name, elements_name) == 0;
    for (const Field *field = job->fields; field < job->fields + job->slot_count; field++)
      is_known |= field->name && field->use == SHOWN && !field->exact_of &&
                  name_offer(&search, field->name) && strcmp(field->name, name) == 0;
    if (!is_known)
      return refuse_name(setting, &search);
  }
  return OK;
}

Status checks_validate(const Job *job) {
  EACH_CHECK(each, job->config) { TRY(validate(job, each)); }
  return OK;
}

// Integers stay exact as far as 64 bits go.
static Type type_in_check(const gpuprim_field *field) {
  bool is_whole = field->type != GPUPRIM_FIELD_F64;
  for (uint64_t i = 0; is_whole && i < field->length; i++)
    is_whole = field_is_null(field, i) || field_whole(field, i) == (int64_t)field_whole(field, i);
  return is_whole ? I64 : F64;
}

static bool repeats_to(const gpuprim_field *field, const gpuprim_field *longest) {
  return memcmp(field->axes, longest->axes, field->rank * sizeof *field->axes) == 0;
}

static Status bind(Check *check, const Result *result, const gpuprim_field *elements) {
  Scope scope = {.real = F64, .types = check->types};
  check->longest = elements;
  for (unsigned i = 0; i < check->names.count; i++) {
    const char *name = scope.variables[i] = check->names.names[i];
    const gpuprim_field *field = result_field(result, name);
    field = check->fields[i] = field || strcmp(name, elements_name) != 0 ? field : elements;
    if (!field) {
      NameSearch search = name_search(name, strlen(name));
      for (size_t at = 0; at < result->info.field_count; at++)
        name_offer(&search, result->fields[at].name);
      return refuse_name(check->setting, &search);
    }
    check->types[i] = type_in_check(field);
    check->longest = field->rank > check->longest->rank ? field : check->longest;
  }
  for (unsigned i = 0; i < check->names.count; i++)
    if (!repeats_to(check->fields[i], check->longest))
      return REFUSE(check->setting, "%s and %s have different shapes", check->fields[i]->name,
                    check->longest->name);
  return expression_parse(&check->expression, check->setting, scope);
}

static uint64_t index_in(const Check *check, const gpuprim_field *field, uint64_t index) {
  return field->length == check->longest->length ? index
                                                 : index / (check->longest->length / field->length);
}

// For so many values from `first` on. A null or a NaN fails, whatever the condition makes of it.
static void evaluate(const Check *check, uint64_t first, size_t count, Lane *lanes, bool *holds) {
  const Lane *variables[MOST_INPUTS];
  Lane truths[MOST_ITEMS];
  memset(holds, true, count);
  for (unsigned k = 0; k < check->names.count; k++, lanes += MOST_ITEMS) {
    const gpuprim_field *field = check->fields[k];
    variables[k] = lanes;
    for (size_t i = 0; i < count; i++) {
      uint64_t at = index_in(check, field, first + i);
      lanes[i].real = field_real(field, at);
      holds[i] &= !isnan(lanes[i].real);
      if (holds[i] && check->types[k] == I64)
        lanes[i].whole = (int64_t)field_whole(field, at);
    }
  }
  expression_evaluate_lanes(&check->expression, variables, count, truths);
  Type type = expression_type(&check->expression);
  for (size_t i = 0; i < count; i++)
    holds[i] &= type_is_real(type) ? fabs(truths[i].real) > 0 : truths[i].bits != 0;
}

static void describe_failure(const Check *check, const Result *result, uint64_t index, Text *text) {
  const gpuprim_field *longest = check->longest, *keys = result_keys(result);
  uint64_t inner = longest->length;
  unsigned first = keys && longest->group_rank;
  if (first)
    text_printf(text, "'%s'", key_text(keys, index / (inner /= *longest->axes), &(Numeral){0}));
  for (unsigned axis = first; axis < longest->rank; axis++)
    text_printf(text, "%s%" PRIu64 "%s", axis > first ? ", " : "[",
                index / (inner /= longest->axes[axis]) % longest->axes[axis],
                axis + 1 == longest->rank ? "]" : "");
  for (unsigned k = 0; k < check->names.count; k++)
    text_printf(text, "%s%s = %s",
                k               ? ", "
                : longest->rank ? " has "
                                : "",
                check->names.names[k],
                field_numeral(check->fields[k], index_in(check, check->fields[k], index)).text);
}

static Status find_failures(const Check *check, const Result *result, Text *failure) {
  uint64_t length = check->longest->length, failures = 0;
  Lane *lanes = malloc(check->names.count * sizeof *lanes * MOST_ITEMS);
  if (!lanes)
    return OUT_OF_MEMORY();
  for (uint64_t first = 0; first < length; first += MOST_ITEMS) {
    bool holds[MOST_ITEMS];
    size_t count = MIN(length - first, MOST_ITEMS);
    evaluate(check, first, count, lanes, holds);
    for (size_t i = 0; i < count; i++)
      if (!holds[i] && failures++ < MOST_NAMED) {
        text_printf(failure, "%s", failures > 1 ? "; " : "");
        describe_failure(check, result, first + i, failure);
      }
  }
  free(lanes);
  if (failures > MOST_NAMED)
    text_printf(failure, "; and %" PRIu64 " more of %" PRIu64, failures - MOST_NAMED, length);
  if (!length)
    text_printf(failure, "there is no group");
  return OK;
}

static Status judge(Check *check, const gpuprim_field *elements, Result *result, Text *failure) {
  TRY(find_names(check));
  TRY(bind(check, result, elements));
  if (result->info.elements)
    TRY(find_failures(check, result, failure));
  else
    text_printf(failure, "no element was read");
  strings_add(&result->checks, "%s", check->setting->key);
  strings_add(&result->checks, "%s", check->setting->text);
  strings_add(&result->checks, "%s", text_string(failure));
  TRY(text_check(failure));
  return strings_check(&result->checks);
}

Status checks_judge(const Job *job, Result *result) {
  const gpuprim_field elements = {sizeof elements,
                                  elements_name,
                                  GPUPRIM_FIELD_U64,
                                  1,
                                  .values = &result->info.elements,
                                  .axes = &result->info.elements};

  EACH_CHECK(each, job->config) {
    Check check = {.setting = each};
    Text failure = {0};
    Status status = judge(&check, &elements, result, &failure);
    expression_free(&check.expression);
    text_free(&failure);
    TRY(status);
    result->info.check_count++;
  }
  return OK;
}
