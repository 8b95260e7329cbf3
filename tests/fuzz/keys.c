// Groups a table by its first column, which may hold text or times.
#include "tests/fuzz/target.h"

static void check_result(const gpuprim_result *result) {
  gpuprim_field keys = {.size = sizeof keys}, counts = {.size = sizeof counts};
  if (gpuprim_result_find_field(result, "keys", &keys) != OK)
    return;
  INSIST(gpuprim_result_find_field(result, "count", &counts) == OK && counts.length == keys.length);
  const char *const *texts = keys.values;
  const int64_t *times = keys.values;
  for (size_t i = 0; i < keys.length; i++) {
    INSIST(((const uint64_t *)counts.values)[i] > 0);
    INSIST(!i || (keys.type == GPUPRIM_FIELD_TEXT ? strcmp(texts[i - 1], texts[i]) < 0
                                                  : times[i - 1] < times[i]));
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  gpuprim_config *config;
  gpuprim_input *input = NULL;
  gpuprim_plan *plan = NULL;
  gpuprim_result *result = NULL;
  const char *path = "keys.csv";
  put_file(path, bytes, size);
  INSIST(gpuprim_config_create(&config) == OK);
  const char *const settings[][2] = {{"reduce.ops", "count"},
                                     {"reduce.by", "k"},
                                     {"input.k.column", "1"},
                                     {"input.k.cells", size && bytes[0] == 't' ? "times" : "text"}};
  for (size_t i = 0; i < LENGTH(settings); i++)
    INSIST(gpuprim_config_set(config, settings[i][0], settings[i][1]) == OK);
  if (accepted(gpuprim_input_open(&input, config, &path, 1)) &&
      accepted(gpuprim_plan_create(&plan, config, NULL, input)) &&
      accepted(gpuprim_plan_run(plan, input, NULL, &result)))
    check_result(result);
  gpuprim_result_destroy(result);
  gpuprim_plan_destroy(plan);
  gpuprim_input_close(input);
  gpuprim_config_destroy(config);
  return 0;
}
