#include "tools/bench/startup.h"

#include <cjson/cJSON.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { TRIALS = 5 };

// A cold run, then a warm one, each printing a line of JSON.
static const char script[] =
    "GPUPRIM_CACHE_DIR=$(mktemp -d) || exit; export GPUPRIM_CACHE_DIR; for run in cold warm; do "
    "build/bin/gpuprim-run config/histo256.ini --n 1M --backend cuda --json; "
    "done; rm -r \"$GPUPRIM_CACHE_DIR\"";

static double beyond_driver(FILE *reports) {
  char *line = NULL;
  size_t capacity = 0;
  cJSON *report = getline(&line, &capacity, reports) > 0 ? cJSON_Parse(line) : NULL;
  const cJSON *timing = cJSON_GetObjectItem(report, "timing");
  double milliseconds = cJSON_GetNumberValue(cJSON_GetObjectItem(timing, "total_ms")) -
                        cJSON_GetNumberValue(cJSON_GetObjectItem(timing, "driver_ms"));
  cJSON_Delete(report);
  free(line);
  return milliseconds;
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

bool time_startup(double *cold_ms, double *warm_ms) {
  double cold[TRIALS], warm[TRIALS];
  for (int i = 0; i < TRIALS; i++) {
    FILE *reports = popen(script, "r");
    if (!reports)
      return false;
    cold[i] = beyond_driver(reports);
    warm[i] = beyond_driver(reports);
    if (pclose(reports) != 0 || isnan(cold[i] + warm[i]))
      return false;
  }
  qsort(cold, TRIALS, sizeof *cold, ascending);
  qsort(warm, TRIALS, sizeof *warm, ascending);
  *cold_ms = cold[TRIALS / 2];
  *warm_ms = warm[TRIALS / 2];
  return true;
}
