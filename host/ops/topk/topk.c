#include "host/ops/topk/topk.h"

#include "host/engine/quantiles/ordering.h"

#include <stdlib.h>

enum { MOST_K = 1 << 26 };

static const Option options[] = {
    {"k", OPTION_COUNT, "how many values to give: 1 to 2^26", .least = 1, .most = MOST_K},
    {"order", OPTION_WORD, "descending: the greatest values; ascending: the least",
     .words = (const char *const[]){"descending", "ascending", NULL}},
    {"nan", OPTION_WORD, "propagate: NaN is the greatest value; omit: it is left out",
     .words = (const char *const[]){"propagate", "omit", NULL}},
    WHERE_OPTION,
    MAP_OPTION,
    {"axis", OPTION_TEXT, .help = "the one axis to look along; the others index the lists"},
    {0},
};

static Status configure(Job *job) {
  const Config *config = job->config;
  TopK *top = job->options;
  if (!config_find(config, "topk.k"))
    return REFUSE_SECTION(config, "topk", "how many? Add a line such as k = 10");
  if (job->grouping.list.count > 1)
    return REFUSE(job->grouping.setting,
                  "a list is taken along one axis: input.shape can join neighbours into one");
  top->is_descending = !config_count(config, "topk.order", 0);
  top->omits_nan = config_count(config, "topk.nan", 0);
  TRY(loader_open(&top->loader, &job->input.variables, config, &job->code));
  TRY(loader_add_map(&top->loader, config));
  loader_define(&top->loader, &job->code);
  top->format = key_format_of(&top->loader, 0);
  code_define(&job->code, "DESCENDING", "%d", top->is_descending);
  code_define(&job->code, "OMIT_NAN", "%d", top->omits_nan);

  static const int types[] = {[KIND_REAL] = GPUPRIM_FIELD_F64,
                              [KIND_SIGNED] = GPUPRIM_FIELD_I64,
                              [KIND_UNSIGNED] = GPUPRIM_FIELD_U64};
  job->fields[FIELD_VALUES] = (Field){"values", types[top_order(job).kind], .rank = 1};
  job->fields[FIELD_POSITIONS] = (Field){"positions", GPUPRIM_FIELD_I64, .rank = 1};
  job->has_only_boxes = job->needs_order = true;
  job->state_bytes = sizeof(uint64_t);
  job->record_bytes = top_record_bytes(0);
  job->lists = (Lists){config_count(config, "topk.k", 1), .item_bytes = sizeof(Placed)};
  job_set_list_length(job, job->lists.most);
  return OK;
}

static void release(Job *job) { loader_free(&((TopK *)job->options)->loader); }

static Status specialise(const Job *job, Launcher *launcher) {
  return launcher_build(launcher, job);
}

// A whole array has no state beside the record of its one group.
static void merge_states(const Job *job, void *state, const void *other) {
  (void)job;
  (void)state;
  (void)other;
}

static void shorten(gpuprim_field *field, uint64_t groups, uint64_t from, uint64_t to) {
  uint64_t *values = (uint64_t *)field->values;
  for (uint64_t group = 1; group < groups; group++)
    memmove(values + group * to, values + group * from, to * sizeof *values);
  ((uint64_t *)field->axes)[field->rank - 1] = to;
  if (field->rank <= LENGTH(field->shape))
    field->shape[field->rank - 1] = to;
  field->length = groups * to;
}

static Status mark_padding(Result *result, const char *name, const int64_t *positions,
                           uint64_t count) {
  uint8_t *nulls = NULL;
  for (uint64_t i = 0; i < count; i++) {
    if (positions[i] >= 0)
      continue;
    if (!nulls && !(nulls = calloc(count, 1)))
      return OUT_OF_MEMORY();
    nulls[i] = true;
  }
  if (nulls)
    result_set_nulls(result, name, nulls);
  return OK;
}

// Only now is the length of a pipe known, and how many elements `where` has taken.
static Status annotate(const Job *job, const Outputs *outputs, uint64_t groups, Result *result) {
  const int64_t *positions = outputs->fields[FIELD_POSITIONS];
  uint64_t length = groups ? MIN(job->lists.length, outputs->count / groups) : job->lists.length;
  while (!job_has_groups(job) && length && positions[length - 1] < 0)
    length--;
  for (int slot = FIELD_VALUES; slot <= FIELD_POSITIONS && length < job->lists.length; slot++)
    shorten(&result->fields[slot], groups, job->lists.length, length);
  for (int slot = FIELD_VALUES; slot <= FIELD_POSITIONS; slot++)
    TRY(mark_padding(result, job->fields[slot].name, positions, groups * length));
  result_tolerate_relative(result, "values", 0,
                           loader_noise(&((const TopK *)job->options)->loader, 0));
  return OK;
}

static const GroupOp group_op = {
    .add = topk_add,
    .merge = topk_merge,
    .finish = topk_finish,
    .launch_box = topk_launch_box,
    .launch_finish = topk_launch_finish,
    .annotate = annotate,
};

const Op topk_op = {
    .section = {"topk", options, .is_op = true},
    .algorithms = (const char *const[]){"select", NULL},
    .options_bytes = sizeof(TopK),
    .add_implied_inputs = loader_imply_x_without_map,
    .configure = configure,
    .release = release,
    .specialise = specialise,
    .merge = merge_states,
    .groups = &group_op,
};
