// Checks, then times, gpuprim through its public API beside CUB, cuRAND and the ceiling.
// Usage: gpuprim-bench [--sweep | --widths | --random[-small]=COUNT[,SEED]] [FILTER [VARIANT...]]
// FILTER is a regular expression over "work data"; a VARIANT is settings to time in turn, joined by
// ';', as in 'kernel.block_threads=512;kernel.cooperative=yes'. Exits 1 if a target is missed.
#include "tools/bench/bench.h"
#include "tools/bench/launch.h"
#include "tools/bench/startup.h"

#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COLD_TARGET_MS = 400, WARM_TARGET_MS = 10 };

static gpuprim_device *device;

static void run_plan(const Data *data, const void *slice, void *plan) {
  require(gpuprim_plan_reset(plan));
  require(gpuprim_plan_update(plan, slice, data->count, NULL));
}

static gpuprim_result *result_of(gpuprim_plan *plan, const Data *data, const void *slice) {
  gpuprim_result *result;
  run_plan(data, slice, plan);
  require(gpuprim_plan_finish(plan, NULL, &result));
  return result;
}

static bool measure(const Row *row, char *const *variants) {
  const void *on_device, *on_host;
  pool_fill(&row->data, &on_device, &on_host);
  gpuprim_plan *on_cpu = plan_for(row, "", NULL);
  gpuprim_result *reference = result_of(on_cpu, &row->data, on_host);
  double ceiling = time_ceiling(&row->data, false);
  double peer = time_peer(row, NULL);
  bool met = true;
  for (; *variants; variants++) {
    gpuprim_plan *plan = plan_for(row, *variants, device);
    gpuprim_result *result = result_of(plan, &row->data, on_device);
    require(gpuprim_result_compare(result, reference));
    met &= print_row(row, *variants, time_work(run_plan, &row->data, plan), ceiling, peer);
    gpuprim_result_destroy(result);
    require(gpuprim_plan_destroy(plan));
  }
  gpuprim_result_destroy(reference);
  require(gpuprim_plan_destroy(on_cpu));
  return met;
}

static void write_points(const Data *data, const void *slice, void *plan) {
  require(gpuprim_plan_generate(plan, 0, data->count / data->span, (void *)slice, NULL));
}

static void integrate(const Data *data, const void *slice, void *plan) {
  (void)slice;
  require(gpuprim_plan_reset(plan));
  require(gpuprim_plan_update(plan, NULL, data->count / data->span / REPLICATES, NULL));
}

static bool measure_points(const Row *row, char *const *variants) {
  const void *on_device, *on_host;
  pool_fill(&row->data, &on_device, &on_host);
  double ceiling = row->kind == WRITES ? time_ceiling(&row->data, true) : 0;
  double peer = time_peer(row, NULL);
  bool met = true;
  for (; *variants; variants++) {
    gpuprim_plan *plan = plan_for(row, *variants, device);
    gpuprim_result *result;
    require(gpuprim_plan_run(
        plan, NULL, &(gpuprim_run_options){sizeof(gpuprim_run_options), .verify = true}, &result));
    met &= print_row(row, *variants,
                     time_work(row->kind == WRITES ? write_points : integrate, &row->data, plan),
                     ceiling, peer);
    gpuprim_result_destroy(result);
    require(gpuprim_plan_destroy(plan));
  }
  return met;
}

static bool measure_startup(void) {
  double cold, warm;
  if (!time_startup(&cold, &warm))
    give_up(3, "cannot time build/bin/gpuprim-run");
  bool met = cold <= COLD_TARGET_MS && warm <= WARM_TARGET_MS;
  printf("\nStart-up beyond the driver's own: cold %.0f ms (target %d), warm %.1f ms (target %d): "
         "%s\n",
         cold, COLD_TARGET_MS, warm, WARM_TARGET_MS, met ? "met" : "MISSED");
  return met;
}

static bool measure_launch(void) {
  const double target = 1.3;
  Row row = {.settings = "count.where=x == 3", .data = {"i32", .count = 1024}};
  gpuprim_plan *plan = plan_for(&row, "", device);
  gpuprim_kernel_info kernel = {.size = sizeof kernel};
  require(gpuprim_plan_get_kernel(plan, 0, &kernel));
  double own, bare;
  time_launches(run_plan, &row.data, plan, &kernel, &own, &bare);
  require(gpuprim_plan_destroy(plan));
  printf("\nHost time of a launch: %.2f us; of its driver calls alone, %.2f us; %.2fx (target "
         "%.1fx): %s\n",
         own, bare, own / bare, target, own <= target * bare ? "met" : "MISSED");
  return own <= target * bare;
}

static const Row *rows_of(const char *mode) {
  enum { MOST_RANDOM_JOBS = 100000 };
  bool are_small = strncmp(mode, "--random-small=", strlen("--random-small=")) == 0;
  if (strncmp(mode, "--", 2) != 0)
    return rows;
  if (!strcmp(mode, "--sweep") || !strcmp(mode, "--widths"))
    return mode[2] == 's' ? sweep_rows() : width_rows();
  if (!are_small && strncmp(mode, "--random=", strlen("--random=")) != 0)
    give_up(2, "the modes are --sweep, --widths, --random=COUNT and --random-small=COUNT");
  char *end;
  unsigned long count = strtoul(strchr(mode, '=') + 1, &end, 10),
                seed = *end == ',' ? strtoul(end + 1, &end, 10) : 1;
  if (*end || !count || count > MOST_RANDOM_JOBS)
    give_up(2, "give up to 100000 jobs and perhaps a seed, as in --random=100,7");
  return random_rows((unsigned)count, (unsigned)seed, are_small);
}

int main(int argc, char **argv) {
  const Row *chosen = rows_of(argc > 1 ? argv[1] : "");
  bool is_random = chosen != rows && strchr(argv[1], '=');
  bool sweeps = chosen != rows;
  argc -= sweeps;
  argv += sweeps;
  regex_t filter;
  if (regcomp(&filter, argc > 1 ? argv[1] : ".", REG_EXTENDED | REG_NOSUB) != 0)
    give_up(2, "the filter is no regular expression");
  require(gpuprim_device_open(&device, 0));
  printf("%s; times in microseconds\n\n"
         "| work | data | gpuprim | ceiling | of ceiling | peer | over peer | target |\n"
         "|---|---|--:|--:|--:|--:|--:|---|\n",
         gpuprim_device_name(device));
  bool met = true;
  for (const Row *row = chosen; *row->name; row++) {
    char label[256];
    snprintf(label, sizeof label, "%s %s", row->name, shape_names[row->data.shape]);
    char *const *variants = argc > 2 ? argv + 2 : (char *[]){"", NULL};
    if (regexec(&filter, label, 0, NULL, 0) == 0)
      met &= row->kind == INPUTS   ? measure_inputs(row, variants, device)
             : row->kind == ARRAYS ? measure_arrays(row, variants, device)
             : row->kind >= MATRIX ? measure_groups(row, variants, device)
                                   : (row->kind == READS ? measure : measure_points)(row, variants);
  }
  if (is_random)
    met &= worst_print();
  if (!sweeps && regexec(&filter, "launch", 0, NULL, 0) == 0)
    met &= measure_launch();
  if (!sweeps && regexec(&filter, "start-up", 0, NULL, 0) == 0)
    met &= measure_startup();
  regfree(&filter);
  require(gpuprim_device_close(device));
  if (fflush(stdout) != 0 || ferror(stdout))
    give_up(3, "cannot write the table");
  return !met;
}
