// Configs, and the one list of the sections that they may have.
#include "host/api/api.h"
#include "host/config/shipped.h"
#include "host/custom/argument.h"
#include "host/engine/checks.h"
#include "host/engine/job_inputs.h"
#include "host/engine/op.h"
#include "host/io/output/plot.h"
#include "host/ops/histogram/histogram.h"
#include "host/ops/table.h"
#include "host/tuner/space.h"

#include <stdio.h>

#define DECLARE(name) extern const Op name##_op;
#define SECTION(name) &name##_op.section,
OPS(DECLARE)
const Section *const all_sections[] = {&format_section,   &input_section,     &named_input_section,
                                       &fields_section,   &dimension_section, &kernel_section,
                                       &define_section,   &plot_section,      &search_section,
                                       &argument_section, &check_section,     OPS(SECTION) NULL};

Status gpuprim_config_create(Config **config) {
  REQUIRE(config);
  return config_create(all_sections, config);
}

static Status create_from(Config **config, Status (*fill)(Config *, const char *),
                          const char *source) {
  TRY(config_create(all_sections, config));
  Status status = fill(*config, source);
  if (status != OK) {
    config_destroy(*config);
    *config = NULL;
  }
  return status;
}

Status gpuprim_config_read(Config **config, const char *path) {
  REQUIRE(config);
  *config = NULL;
  REQUIRE(path);
  char shipped[PATH_MAX];
  TRY(shipped_config_find(&path, shipped));
  return create_from(config, config_read, path);
}

Status gpuprim_config_parse(Config **config, const char *text) {
  REQUIRE(config);
  *config = NULL;
  REQUIRE(text);
  return create_from(config, config_parse, text);
}

const char *gpuprim_config_get(const Config *config, const char *name) {
  const Setting *setting;
  return config && name && config_look_up(config, name, &setting) == OK && setting ? setting->text
                                                                                   : NULL;
}

_Static_assert(sizeof((gpuprim_config_info){0}.inputs) >= (MOST_INPUTS + 1) * sizeof(Key),
               "it has room for all");

Status gpuprim_config_get_info(const Config *config, gpuprim_config_info *info) {
  REQUIRE(config);
  REQUIRE(info);
  const Op *op = op_of(config);
  gpuprim_config_info found = {sizeof found, .primitive = op ? op->section.name : NULL,
                               .check_count = checks_count(config), .path = config->path};
  InputNames names = {0};
  if (op && op->reads == READS_INPUT)
    TRY(job_input_names(config, &names));
  char *end = found.inputs;
  for (unsigned i = 0; i < names.count; i++)
    if (names.uses[i] != USED_AS_FIELD)
      end = stpcpy(stpcpy(end, end > found.inputs ? " " : ""), names.names[i]);
  const Setting *offsets = names.count ? grouping_offsets_setting(config) : NULL;
  if (offsets)
    snprintf(end, sizeof(Key), " %.*s", LONGEST_KEY, offsets->text);
  return copy_sized(info, &found);
}

Status gpuprim_config_set(Config *config, const char *name, const char *value) {
  REQUIRE(config);
  REQUIRE(name);
  return config_set(config, name, value);
}

const char *gpuprim_config_file(const Config *config, size_t index) {
  return config_file(config, index);
}

void gpuprim_config_destroy(Config *config) { config_destroy(config); }

// Counts the options, and describes the one at `index` on the way.
static size_t walk_options(size_t index, gpuprim_option_info *info) {
  size_t count = 0;
  for (Schema at = all_sections; *at; at++)
    for (const Option *option = (*at)->options; option->name; option++)
      if (count++ == index)
        *info = (gpuprim_option_info){sizeof *info, (*at)->name, option->name, option->help};
  return count;
}

size_t gpuprim_option_count(void) { return walk_options(0, &(gpuprim_option_info){0}); }

Status gpuprim_option_get(size_t index, gpuprim_option_info *info) {
  REQUIRE(info);
  gpuprim_option_info found = {0};
  if (index >= walk_options(index, &found))
    return FAIL(INVALID, "there is no option %zu", index);
  return copy_sized(info, &found);
}
