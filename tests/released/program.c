// A user's program for gpuprim 0.1.0. It is compiled with that version's header, and so has its
// structs' sizes. It needs no GPU. Its argument is the folder of the configs.
#include "gpuprim.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void insist(int holds, const char *what) {
  if (holds)
    return;
  fprintf(stderr, "not true: %s (%s)\n", what, gpuprim_error_message());
  exit(1);
}

#define INSIST(fact) insist(fact, #fact)
#define CALL(call) insist((call) == GPUPRIM_OK, #call)

// The library must not write past a struct of the old size.
#define GUARDED(type, name)                                                                        \
  struct {                                                                                         \
    type is;                                                                                       \
    uint64_t after[8];                                                                             \
  }(name) = {{.size = sizeof(type)}, {0}}
#define IS_INTACT(name) (memcmp((name).after, (uint64_t[8]){0}, sizeof(name).after) == 0)

static gpuprim_plan *plan_with(const char *const *pairs, gpuprim_device *device) {
  gpuprim_config *config;
  gpuprim_plan *plan;
  CALL(gpuprim_config_create(&config));
  for (; *pairs; pairs += 2)
    CALL(gpuprim_config_set(config, pairs[0], pairs[1]));
  CALL(gpuprim_plan_create(&plan, config, device, NULL));
  gpuprim_config_destroy(config);
  return plan;
}

#define PLAN(device, ...) plan_with((const char *[]){__VA_ARGS__, NULL}, device)

static void expect_text(const gpuprim_result *result, const char *name, int type,
                        const char *wanted) {
  GUARDED(gpuprim_field, field);
  char text[GPUPRIM_NUMBER_BYTES];
  CALL(gpuprim_result_find_field(result, name, &field.is));
  INSIST(IS_INTACT(field) && field.is.type == type);
  memset(field.after, 0xff, sizeof field.after); // nor read past it
  CALL(gpuprim_field_format(&field.is, field.is.length - 1, text));
  insist(strcmp(text, wanted) == 0, wanted);
}

static void reduce_in_pieces(void) {
  gpuprim_plan *plan = PLAN(NULL, "input.type", "i32", "reduce.ops", "sum mean argmax");
  gpuprim_result *result;
  GUARDED(gpuprim_result_info, info);
  CALL(gpuprim_plan_update(plan, (int32_t[]){-4, 9}, 2, NULL));
  CALL(gpuprim_plan_update(plan, (int32_t[]){10}, 1, NULL));
  CALL(gpuprim_plan_finish(plan, NULL, &result));
  CALL(gpuprim_result_get_info(result, &info.is));
  INSIST(IS_INTACT(info) && info.is.elements == 3 && info.is.bytes == 12 &&
         info.is.field_count == 3);
  INSIST(!strcmp(info.is.primitive, "reduce") && !strcmp(info.is.type, "i32") && !*info.is.warning);
  expect_text(result, "sum", GPUPRIM_FIELD_I128, "15");
  expect_text(result, "mean", GPUPRIM_FIELD_F64, "5.0");
  expect_text(result, "argmax", GPUPRIM_FIELD_U64, "2");
  gpuprim_result_destroy(result);
  CALL(gpuprim_plan_reset(plan));
  CALL(gpuprim_plan_finish(plan, NULL, &result));
  expect_text(result, "mean", GPUPRIM_FIELD_NULL, "null");
  gpuprim_result_destroy(result);
  CALL(gpuprim_plan_destroy(plan));
}

// Edges are doubles, however large the samples.
static void histogram_into_own_memory(void) {
  gpuprim_plan *plan =
      PLAN(NULL, "input.type", "i64", "histogram.bins", "2", "histogram.range", "auto");
  const int64_t far = (int64_t)1 << 60, samples[] = {0, 1, far};
  uint64_t counts[2];
  double edges[4] = {[3] = -1};
  GUARDED(gpuprim_field, field);
  CALL(gpuprim_plan_describe_field(plan, "edges", &field.is));
  INSIST(IS_INTACT(field) && field.is.type == GPUPRIM_FIELD_F64 && field.is.length == 3);
  CALL(gpuprim_plan_compute(plan, samples, 3, (const char *[]){"counts", "edges"},
                            (void *[]){counts, edges}, 2, NULL));
  INSIST(counts[0] == 2 && counts[1] == 1 && edges[1] == 0x1p59 && edges[2] == 0x1p60 &&
         edges[3] == -1);
  gpuprim_result *result;
  CALL(gpuprim_plan_finish(plan, NULL, &result));
  expect_text(result, "edges", GPUPRIM_FIELD_F64, "1.152921504606847e+18");
  gpuprim_result_destroy(result);
  CALL(gpuprim_plan_destroy(plan));
}

static void points_of_a_seed(void) {
  gpuprim_plan *plan = PLAN(NULL, "sobol.points", "4", "sobol.dimensions", "2", "sobol.type", "u32",
                            "sobol.scramble", "owen", "sobol.seed", "18446744073709551615");
  uint32_t words[2];
  CALL(gpuprim_plan_generate(plan, 3, 1, words, NULL));
  INSIST(words[0] == 1571368377U && words[1] == 2571107873U);
  CALL(gpuprim_plan_destroy(plan));
}

static void file_to_file(const char *folder) {
  char path[4096], written[99] = "";
  FILE *file = fopen("x.csv", "w");
  INSIST(file && fputs("name,n\na,1.5\nb,2\n", file) >= 0 && fclose(file) == 0);
  snprintf(path, sizeof path, "%s/stats.ini", folder);
  gpuprim_config *config;
  gpuprim_input *input;
  gpuprim_output *output;
  gpuprim_plan *plan;
  gpuprim_result *result;
  GUARDED(gpuprim_part_info, part);
  CALL(gpuprim_config_read(&config, path));
  CALL(gpuprim_config_set(config, "reduce.ops", "sum"));
  CALL(gpuprim_input_open(&input, config, (const char *[]){"x.csv"}, 1));
  CALL(gpuprim_input_get_part(input, 0, &part.is));
  INSIST(IS_INTACT(part) && gpuprim_input_part_count(input) == 1 && !strcmp(part.is.type, "f64"));
  CALL(gpuprim_output_open(&output, "y.csv", config, input));
  CALL(gpuprim_plan_create(&plan, config, NULL, input));
  CALL(gpuprim_plan_run(
      plan, input,
      &(gpuprim_run_options){sizeof(gpuprim_run_options), .verify = 1, .output = output}, &result));
  CALL(gpuprim_output_commit(output));
  INSIST((file = fopen("y.csv", "r")) && fread(written, 1, sizeof written - 1, file) &&
         fclose(file) == 0);
  INSIST(strcmp(written, "n,sum\n2,3.5\n") == 0);
  INSIST(gpuprim_config_set(config, "reduce.opz", "sum") == 2 && *gpuprim_error_message());
  gpuprim_result_destroy(result);
  CALL(gpuprim_plan_destroy(plan));
  gpuprim_output_close(output);
  gpuprim_input_close(input);
  gpuprim_config_destroy(config);
}

static void compile_ahead(void) {
  gpuprim_device *device;
  gpuprim_cache *cache;
  GUARDED(gpuprim_kernel_info, kernel);
  GUARDED(gpuprim_setting_info, setting);
  GUARDED(gpuprim_entry_info, entry);
  CALL(gpuprim_device_describe(&device, "sm_90"));
  gpuprim_plan *plan =
      PLAN(device, "input.type", "u8", "count.where", "x > 1", "kernel.block_threads", "96");
  CALL(gpuprim_plan_get_kernel(plan, 0, &kernel.is));
  INSIST(IS_INTACT(kernel) && kernel.is.architecture == 90 && kernel.is.block == 96 &&
         kernel.is.cubin_bytes);
  INSIST(strstr(kernel.is.macros, "#define BLOCK_THREADS 96\n") && strstr(kernel.is.ptx, ".entry"));
  CALL(gpuprim_plan_get_setting(plan, 1, &setting.is));
  INSIST(IS_INTACT(setting) && !strcmp(setting.is.key, "block_threads") &&
         !strcmp(setting.is.value, "96"));
  CALL(gpuprim_cache_open(&cache));
  CALL(gpuprim_cache_get_entry(cache, 0, &entry.is));
  INSIST(IS_INTACT(entry) && entry.is.is_whole);
  gpuprim_cache_close(cache);
  CALL(gpuprim_plan_destroy(plan));
  CALL(gpuprim_device_close(device));
}

int main(int argc, char **argv) {
  INSIST(argc == 2 && *gpuprim_version());
  reduce_in_pieces();
  histogram_into_own_memory();
  points_of_a_seed();
  file_to_file(argv[1]);
  compile_ahead();
  return puts("all as in 0.1.0") < 0;
}
