#include "host/ops/select/select.h"

#include "host/ops/count/count.h"

enum { KEEP_POSITIONS = 1, KEEP_VALUES = 2 };

static const Option options[] = {
    WHERE_OPTION,
    MAP_OPTION,
    {"limit", OPTION_COUNT, "give only the first so many matches; `count` still has all",
     .may_be_auto = true, .change = CHANGES_FREELY, .is_incidental = true},
    {"keep", OPTION_WORDS, "positions, values, or both (default)",
     .words = (const char *const[]){"positions|position|indices", "values|value", NULL}},
    {0},
};

static uint64_t kept_by(const Config *config) {
  return config_count(config, "select.keep", KEEP_POSITIONS | KEEP_VALUES);
}

static void add_implied_inputs(const Config *config, InputNames *names) {
  if (kept_by(config) & KEEP_VALUES)
    loader_imply_x_without_map(config, names);
}

static Status configure(Job *job) {
  const Config *config = job->config;
  Select *select = job->options;
  const Setting *map = config_find(config, "select.map");
  if (!config_find(config, "select.where"))
    return REFUSE_SECTION(config, "select", "select what? Add a line such as where = x > 3");
  select->keeps_positions = kept_by(config) & KEEP_POSITIONS;
  select->keeps_values = kept_by(config) & KEEP_VALUES;
  select->keeps_elements = !map;
  if (!select->keeps_values)
    setting_warn_if_set(map, &job->warnings, "`keep` has no values");
  TRY(loader_open(&select->loader, &job->input.variables, config, &job->code));
  TRY((map || select->keeps_values ? loader_add_map : loader_add_any)(&select->loader, config));
  select->type = map ? *select->loader.values : *job->input.variables.types;

  ArrayFields *arrays = &job->arrays;
  *arrays = (ArrayFields){.is_sparse = true,
                          .limit = config_count(config, "select.limit", UINT64_MAX),
                          .tolerance = loader_noise(&select->loader, 0)};
  if (select->keeps_positions)
    arrays->items[arrays->count++] = (ArrayField){"positions", I64, .has_positions = true};
  if (select->keeps_values)
    arrays->items[arrays->count++] = (ArrayField){"values", .type = select->type};
  job->fields[FIELD_COUNT] = (Field){"count", .type = GPUPRIM_FIELD_U64};
  job->state_bytes = sizeof(RowCounts);

  loader_define(&select->loader, &job->code);
  code_define(&job->code, "RESULT_TYPE", "%s", type_cuda_name(select->type));
  code_define(&job->code, "KEEPS_POSITIONS", "%d", select->keeps_positions);
  code_define(&job->code, "KEEPS_VALUES", "%d", select->keeps_values);
  code_define(&job->code, "KEEPS_ELEMENTS", "%d", select->keeps_elements);
  return OK;
}

static void release(Job *job) { loader_free(&((Select *)job->options)->loader); }

const Op select_op = {
    .section = {"select", options, .is_op = true},
    .algorithms = (const char *const[]){"look_back", NULL},
    .options_bytes = sizeof(Select),
    .add_implied_inputs = add_implied_inputs,
    .configure = configure,
    .release = release,
    .specialise = select_specialise,
    .launch = select_launch,
    .reference = select_reference,
    .append = count_merge,
    .finish = count_finish,
    .finish_kernel = "count_finish",
    .launch_finish = count_launch_finish,
    .annotate = count_annotate,
};
