#include "host/tuner/space.h"

#include "host/base/names.h"
#include "host/engine/op.h"
#include "host/expression/expression.h"

#include <stdio.h>
#include <stdlib.h>

enum { REQUIRE_OPTION, VALUES_OPTION };

static const Option options[] = {
    [REQUIRE_OPTION] = {"require", OPTION_TEXT,
                        .help = "a condition on BLOCK_THREADS, ITEMS_PER_THREAD and [define]"},
    [VALUES_OPTION] = {"SECTION.KEY", OPTION_TEXT,
                       .help = "the values to try for a key of [kernel] or [define]"},
    {0},
};

// Without a section, a key is of [kernel] if that has it.
static Status find_searched_key(const char *typed, Key key, const Option **option) {
  bool is_require = name_is_among(typed, strlen(typed), "require");
  *option = &options[is_require ? REQUIRE_OPTION : VALUES_OPTION];
  snprintf(key, sizeof(Key), "%s", (*option)->name);
  if (is_require)
    return OK;
  static const Section *const searched[] = {&kernel_section, &define_section, NULL};
  Heading heading = {section_with_key(searched, typed) ? &kernel_section : &define_section, ""};
  if (strchr(typed, '.') && heading_split(searched, typed, &heading, &typed) != OK)
    return FAIL(INVALID,
                "only keys of [kernel] and [define] are searched: make it a name in [define]");
  int length = snprintf(key, sizeof(Key), "%s.", heading.section->name);
  Key own;
  TRY(option_find(searched, heading.section, typed, own, &(const Option *){NULL}));
  snprintf(key + length, sizeof(Key) - (size_t)length, "%.*s", LONGEST_KEY, own);
  return OK;
}

const Section search_section = {"search", options, .find_key = find_searched_key};

static Status add_axis(Space *space, Config *scratch, const char *key, const char *list) {
  static const char separators[] = ",; \t[]()";
  if (space->keys.count == MOST_AXES)
    return FAIL(INVALID, "at most %d keys can be searched", MOST_AXES);
  Strings *values = &space->values[space->keys.count];
  strings_add(&space->keys, "%s", key);
  for (const char *at = list; *(at += strspn(at, separators)); at += strcspn(at, separators)) {
    if (at > list && at[-1] == ',')
      TRY(option_check_comma(at - 1));
    strings_add(values, "%.*s", (int)strcspn(at, separators), at);
    TRY(strings_check(values));
    TRY(config_set(scratch, key, values->items[values->count - 1]));
    TRY(defines_evaluate(scratch, true));
  }
  return values->count ? strings_check(&space->keys) : FAIL(INVALID, "there is no value to try");
}

static Status add_written_axes(Space *space, const Config *config, Config *scratch) {
  for (const Setting *each = config->settings; each; each = each->next) {
    Status status = each->option == &options[VALUES_OPTION]
                        ? add_axis(space, scratch, each->key, each->text)
                        : OK;
    if (status == INVALID)
      setting_blame(each);
    TRY(status);
  }
  return OK;
}

static Status add_own_axes(Space *space, const Job *job, int multiprocessors, Config *scratch) {
  char list[256] = "";
  const Op *primitive = job->op;
  for (const char *const *word = primitive->algorithms; *word; word++)
    snprintf(list + strlen(list), sizeof list - strlen(list), "%s ", *word);
  if (primitive->algorithms[1] && job_has_algorithms(job))
    TRY(add_axis(space, scratch, "kernel.algorithm", list));
  TRY(add_axis(space, scratch, "kernel.block_threads", "64 128 256 512 768 1024"));
  if (primitive->reads == READS_INPUT)
    TRY(add_axis(space, scratch, "kernel.items_per_thread", "1 2 4 8 16"));
  // Their kernels have a block for each task, and none is cooperative.
  if (!job_is_flat(job))
    return OK;
  if (primitive->reads == READS_INPUT)
    TRY(add_axis(space, scratch, "kernel.cooperative", "no yes"));
  snprintf(list, sizeof list, "%d %d auto", MAX(multiprocessors, 1), 2 * MAX(multiprocessors, 1));
  return add_axis(space, scratch, "kernel.max_blocks", list);
}

static Status set_values(const Space *space, const Candidate *candidate, Config *config) {
  for (size_t i = 0; i < space->keys.count; i++)
    TRY(config_set(config, space->keys.items[i], candidate->values[i]));
  return OK;
}

// A value that is not among those listed counts as lying in their middle.
static void add_off_grid(Space *space, const Config *config) {
  Candidate *candidate = &space->candidates[space->count];
  candidate->same_code_as = space->count++;
  for (size_t i = 0; i < space->keys.count; i++) {
    const Setting *setting = config ? config_find(config, space->keys.items[i]) : NULL;
    const Strings *values = &space->values[i];
    candidate->values[i] = setting ? setting->text : "auto";
    candidate->ranks[i] = (unsigned)(values->count - 1) / 2;
    for (unsigned rank = 0; rank < values->count; rank++)
      if (strcmp(values->items[rank], candidate->values[i]) == 0)
        candidate->ranks[i] = rank;
  }
}

static Status meets_requirement(Config *scratch, bool *meets) {
  TRY(defines_evaluate(scratch, true));
  const Setting *require = config_find(scratch, "search.require");
  Constant constants[] = {
      {"BLOCK_THREADS", config_count(scratch, "kernel.block_threads", USERS_BLOCK_THREADS)},
      {"ITEMS_PER_THREAD", config_count(scratch, "kernel.items_per_thread", 1)}};
  Number number = {.real = 1};
  if (require)
    TRY(expression_number(require, constants, LENGTH(constants), &number));
  *meets = number.real != 0;
  return OK;
}

// The cap on the grid is the one key that the compiler does not see.
static bool compile_alike(const Space *space, const Candidate *a, const Candidate *b) {
  for (size_t i = 0; i < space->keys.count; i++)
    if (a->values[i] != b->values[i] && strcmp(space->keys.items[i], "kernel.max_blocks") != 0)
      return false;
  return true;
}

static bool is_the_start(const Space *space, const Candidate *candidate) {
  for (size_t i = 0; i < space->keys.count; i++)
    if (strcmp(candidate->values[i], space->candidates->values[i]) != 0)
      return false;
  return true;
}

static Status add_combination(Space *space, Config *scratch, size_t number, bool *any_meets) {
  Candidate *candidate = &space->candidates[space->count];
  for (size_t i = space->keys.count; i--; number /= space->values[i].count) {
    candidate->ranks[i] = (unsigned)(number % space->values[i].count);
    candidate->values[i] = space->values[i].items[candidate->ranks[i]];
  }
  bool meets;
  TRY(set_values(space, candidate, scratch));
  TRY(meets_requirement(scratch, &meets));
  candidate->same_code_as =
      compile_alike(space, candidate, candidate - 1) ? candidate[-1].same_code_as : space->count;
  space->count += meets && !is_the_start(space, candidate);
  *any_meets |= meets;
  return OK;
}

static Status fill(Space *space, const Job *job, int multiprocessors, Config *scratch) {
  const Config *config = job->config;
  TRY(add_written_axes(space, config, scratch));
  bool is_written = space->keys.count;
  if (!is_written && job->op->reads == READS_ARGUMENTS)
    return REFUSE_SECTION(config, "custom",
                          "what is to be tried? Add [search], with a line such as "
                          "kernel.block_threads = 128, 256, 512");
  if (!is_written)
    TRY(add_own_axes(space, job, multiprocessors, scratch));
  size_t combinations = 1;
  for (size_t i = 0; i < space->keys.count; i++)
    if ((combinations *= space->values[i].count) > MOST_COMBINATIONS)
      return REFUSE_SECTION(config, "search", "that is over %d combinations: list fewer values",
                            MOST_COMBINATIONS);
  if (!(space->candidates = calloc(combinations + 2, sizeof *space->candidates)))
    return OUT_OF_MEMORY();
  add_off_grid(space, config);
  if (!is_written)
    add_off_grid(space, NULL);
  bool any_meets = false;
  for (size_t number = 0; number < combinations; number++)
    TRY(add_combination(space, scratch, number, &any_meets));
  return any_meets ? OK : REFUSE(config_find(config, "search.require"), "no combination meets it");
}

Status space_create(Space *space, const Job *job, int multiprocessors) {
  Config *scratch;
  Status status = config_copy(job->config, &scratch);
  if (status == OK)
    status = fill(space, job, multiprocessors, scratch);
  config_destroy(scratch);
  return status;
}

Status space_apply(const Space *space, const Config *config, size_t candidate, Config **changed) {
  TRY(config_copy(config, changed));
  if (!candidate)
    return OK;
  TRY(config_set(*changed, "kernel.tuned", "no"));
  return set_values(space, &space->candidates[candidate], *changed);
}

void space_free(Space *space) {
  for (size_t i = 0; i < MOST_AXES; i++)
    strings_free(&space->values[i]);
  strings_free(&space->keys);
  free(space->candidates);
}
