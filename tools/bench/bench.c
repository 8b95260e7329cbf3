#include "tools/bench/bench.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Noreturn void give_up(int status, const char *cause) {
  fprintf(stderr, "gpuprim-bench: %s\n", cause);
  exit(status);
}

void require(gpuprim_status status) {
  if (status != GPUPRIM_OK)
    give_up(status == GPUPRIM_INVALID ? 2 : 3, gpuprim_error_message());
}

void *allocate(size_t bytes) {
  void *memory = malloc(bytes + 1);
  if (!memory)
    give_up(3, "out of host memory");
  return memory;
}

static void apply(gpuprim_config *config, const char *settings) {
  char *copy = strdup(settings);
  if (!copy)
    give_up(3, "out of host memory");
  for (char *rest = copy, *value; *copy && (value = strsep(&rest, ";"));) {
    const char *name = strsep(&value, "=");
    require(gpuprim_config_set(config, name, value));
  }
  free(copy);
}

// Gaps of exponential length give the spacing of sorted random numbers.
static void list_edges(gpuprim_config *config, const Row *row) {
  enum { EDGE_LETTERS = 25 };
  unsigned short seed[3] = {1, 2, 3};
  double *sums = allocate((row->listed_bins + 1ULL) * sizeof *sums);
  char *text = allocate((row->listed_bins + 1ULL) * EDGE_LETTERS), *end = text;
  *sums = 0;
  for (uint32_t i = 0; i < row->listed_bins; i++)
    sums[i + 1] = sums[i] + (row->is_even ? 1 : -log1p(-erand48(seed)));
  for (uint32_t i = 0; i <= row->listed_bins; i++)
    end += snprintf(end, EDGE_LETTERS, "%.17g ", sums[i] * row->data.span / sums[row->listed_bins]);
  require(gpuprim_config_set(config, "histogram.edges", text));
  free(text);
  free(sums);
}

gpuprim_plan *plan_for(const Row *row, const char *variant, gpuprim_device *on) {
  gpuprim_config *config;
  gpuprim_plan *plan;
  require(gpuprim_config_create(&config));
  require(gpuprim_config_set(config, "kernel.tuned", "no"));
  if (row->kind != WRITES && row->kind != INTEGRATES)
    require(gpuprim_config_set(config, "input.type", row->data.type));
  apply(config, row->settings);
  if (row->listed_bins)
    list_edges(config, row);
  apply(config, variant);
  require(gpuprim_plan_create(&plan, config, on, NULL));
  gpuprim_config_destroy(config);
  return plan;
}

double time_peer(const Row *row, void *context) {
  return row->peer ? time_work(row->peer, &row->data, context) : NAN;
}

bool print_row(const Row *row, const char *variant, double own, double ceiling, double peer) {
  static double uniform = INFINITY;
  uniform = row->data.shape == UNIFORM ? own : uniform;
  worst_note(row, own, ceiling, peer);
  bool met = (!row->as_fast_as_uniform || own <= uniform) && ceiling / own >= row->ceiling_share &&
             (!row->peer_ratio || peer / own >= row->peer_ratio);
  printf("| %s%s%s | %s | %.1f | ", row->name, *variant ? "; " : "", variant,
         row->kind != WRITES && row->kind != INTEGRATES ? shape_names[row->data.shape] : "", own);
  printf(ceiling > 0 ? "%.1f | %.1f%% | " : "| | ", ceiling, 100 * ceiling / own);
  printf(row->peer ? "%.1f | %.3fx | " : "| | ", peer, peer / own);
  if (row->ceiling_share > 0)
    printf("%.0f%% ", 100 * row->ceiling_share);
  if (row->peer_ratio > 0)
    printf("%.2fx ", row->peer_ratio);
  if (row->as_fast_as_uniform)
    printf("as uniform ");
  bool has_target = row->ceiling_share > 0 || row->peer_ratio > 0 || row->as_fast_as_uniform;
  printf("%s|\n", !met ? "MISSED " : has_target ? "met " : "");
  fflush(stdout);
  return met;
}
