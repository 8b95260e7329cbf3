// The public calls of a search.
#include "host/api/api.h"
#include "host/engine/op.h"
#include "host/engine/tuning_record.h"
#include "host/tuner/space.h"
#include "host/tuner/trial.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct gpuprim_search {
  Config *config;
  Input *input;
  gpuprim_device_info device;
  Space space;
  Bench bench;
  Text record_path;
  Strings files;
  Warnings warnings;
} Search;

static Status destroy(Search *search, Status so_far) {
  so_far = bench_close(&search->bench, so_far);
  space_free(&search->space);
  gpuprim_input_close(search->input);
  gpuprim_config_destroy(search->config);
  text_free(&search->record_path);
  strings_free(&search->files);
  warnings_free(&search->warnings);
  free(search);
  return so_far;
}

static Status refuse_pipes(const Search *search) {
  const char *file = input_pipe(search->input);
  for (size_t i = 0; !file && gpuprim_config_file(search->config, i); i++)
    file = strcmp(gpuprim_config_file(search->config, i), "-") == 0 ? "stdin" : NULL;
  return file ? FAIL(INVALID, "%s: tuning reads the input more than once: save it to a file", file)
              : OK;
}

static Status fill(Search *search, const Config *config, const char *const *paths,
                   size_t path_count, const gpuprim_device_info *device) {
  search->device.size = sizeof search->device;
  TRY(copy_sized(&search->device, device));
  TRY(config_copy(config, &search->config));
  TRY(gpuprim_input_open(&search->input, config, paths, path_count));
  TRY(refuse_pipes(search));
  Job job;
  Status status = job_create(&job, search->config, search->input, NULL, LAST_STAGE);
  warnings_add_all(&search->warnings, &job.warnings);
  if (status == OK)
    status = input_describe(search->input, &search->files, &search->warnings);
  if (status == OK)
    status = space_create(&search->space, &job, search->device.multiprocessors);
  job_free(&job);
  return status;
}

Status gpuprim_search_create(Search **search, const Config *config, const char *const *paths,
                             size_t path_count, const gpuprim_device_info *device) {
  REQUIRE(search);
  *search = NULL;
  REQUIRE(config);
  REQUIRE(device);
  Search *made = calloc(1, sizeof *made);
  if (!made)
    return OUT_OF_MEMORY();
  Status status = fill(made, config, paths, path_count, device);
  if (status != OK)
    return destroy(made, status);
  *search = made;
  return OK;
}

Status gpuprim_search_destroy(Search *search) { return search ? destroy(search, OK) : OK; }

Status gpuprim_search_get_info(const Search *search, gpuprim_search_info *info) {
  REQUIRE(search);
  REQUIRE(info);
  return copy_sized(info, &(gpuprim_search_info){sizeof *info, text_string(&search->warnings.lines),
                                                 (const char *const *)search->files.items,
                                                 search->files.count, search->input->generated});
}

size_t gpuprim_search_count(const Search *search) { return search ? search->space.count : 0; }

static Status check_candidate(const Search *search, size_t candidate) {
  return candidate < gpuprim_search_count(search)
             ? OK
             : FAIL(INVALID, "no candidate %zu: the search has %zu", candidate,
                    gpuprim_search_count(search));
}

Status gpuprim_search_get(const Search *search, size_t candidate, gpuprim_candidate_info *info) {
  REQUIRE(info);
  TRY(check_candidate(search, candidate));
  const Space *space = &search->space;
  const Candidate *found = &space->candidates[candidate];
  return copy_sized(info,
                    &(gpuprim_candidate_info){sizeof *info, space->keys.count,
                                              (const char *const *)space->keys.items, found->values,
                                              found->ranks, found->same_code_as});
}

static Status plan_candidate(const Search *search, size_t candidate, Device *device, Plan **plan) {
  Config *config;
  TRY(check_candidate(search, candidate));
  Status status = space_apply(&search->space, search->config, candidate, &config);
  if (status == OK)
    status = gpuprim_plan_create(plan, config, device, search->input);
  gpuprim_config_destroy(config);
  return status;
}

Status gpuprim_search_compile(const Search *search, size_t candidate) {
  REQUIRE(search);
  char architecture[32];
  snprintf(architecture, sizeof architecture, "sm_%d", search->device.architecture);
  Device device;
  Plan *plan;
  TRY(device_describe(&device, architecture));
  memcpy(device.name, search->device.name, sizeof device.name);
  TRY(plan_candidate(search, candidate, &device, &plan));
  return plan_destroy(plan, OK);
}

Status gpuprim_search_prepare(Search *search, Device *device) {
  REQUIRE(search);
  REQUIRE(device);
  if (!device->context)
    return FAIL(INVALID, "%s only compiles: open a device to try candidates", device->name);
  TRY(bench_close(&search->bench, OK));
  Status status = bench_open(&search->bench, device, search->config, search->input);
  return status == OK ? OK : bench_close(&search->bench, status);
}

Status gpuprim_search_try(Search *search, size_t candidate, gpuprim_trial *trial) {
  REQUIRE(search);
  REQUIRE(trial);
  if (!search->bench.device)
    return FAIL(INVALID, "call gpuprim_search_prepare first");
  Plan *plan;
  gpuprim_trial found = {.size = sizeof found};
  TRY(plan_candidate(search, candidate, search->bench.device, &plan));
  Status status = plan_destroy(plan, bench_try(&search->bench, plan, &found));
  TRY(copy_sized(trial, &found));
  return status;
}

Status gpuprim_search_write(const Search *search, size_t candidate) {
  TRY(check_candidate(search, candidate));
  if (!search->config->path)
    return FAIL(INVALID, "the config was not read from a file");
  const Space *space = &search->space;
  return config_rewrite(search->config, (const char *const *)space->keys.items,
                        space->candidates[candidate].values, space->keys.count);
}

Status gpuprim_search_remember(Search *search, size_t candidate, const char **path) {
  REQUIRE(path);
  *path = NULL;
  TRY(check_candidate(search, candidate));
  if (op_of(search->config)->reads == READS_ARGUMENTS)
    return OK;
  Config *config;
  Job job = {0};
  text_free(&search->record_path);
  Status status = space_apply(&search->space, search->config, candidate, &config);
  if (status == OK)
    status = job_create(&job, config, search->input, search->device.name, LAST_STAGE);
  if (status == OK)
    status = record_write(&job, search->device.name, &search->record_path);
  *path = status == OK ? search->record_path.data : NULL;
  job_free(&job);
  gpuprim_config_destroy(config);
  return status;
}
