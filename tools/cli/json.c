#include "tools/cli/json.h"

#include "tools/cli/field_text.h"

#include <cjson/cJSON.h>
#include <ctype.h>
#include <string.h>

gpuprim_status json_string(FILE *out, const char *before, const char *text) {
  cJSON item = {.type = text ? cJSON_String : cJSON_NULL, .valuestring = (char *)text};
  char *quoted = cJSON_PrintUnformatted(&item);
  if (!quoted)
    return CLI_FAIL(GPUPRIM_FAILED, "out of host memory");
  fputs(before, out);
  fputs(quoted, out);
  cJSON_free(quoted);
  return GPUPRIM_OK;
}

gpuprim_status json_input(FILE *out, const char *const *files, size_t count,
                          const char *generated) {
  fputs(", \"files\": [", out);
  for (size_t i = 0; i < count; i++)
    CLI_TRY(json_string(out, i ? ", " : "", files[i]));
  return json_string(out, "], \"generated\": ", generated);
}

// The lists from `axis` inwards, whose first value is number `*index`.
static gpuprim_status json_values(FILE *out, const gpuprim_field *field, unsigned axis,
                                  uint64_t *index) {
  if (axis == field->rank && field->type == GPUPRIM_FIELD_TEXT)
    return json_string(out, "", field_key(field, (*index)++, NULL));
  if (axis == field->rank) {
    char text[GPUPRIM_NUMBER_BYTES];
    CHECK(gpuprim_field_format(field, (*index)++, text));
    bool quoted = isalpha((unsigned char)text[*text == '-']) && strcmp(text, "null") != 0;
    if (quoted)
      fprintf(out, "\"%s\"", text);
    else
      fputs(text, out);
    return GPUPRIM_OK;
  }
  fputc('[', out);
  for (uint64_t i = 0; i < field->axes[axis] && !ferror(out); i++) {
    fputs(i ? ", " : "", out);
    CLI_TRY(json_values(out, field, axis + 1, index));
  }
  fputc(']', out);
  return GPUPRIM_OK;
}

gpuprim_status json_fields(FILE *out, const gpuprim_result *result, bool tolerances) {
  gpuprim_result_info info = {.size = sizeof info};
  CHECK(gpuprim_result_get_info(result, &info));
  const char *separator = "";
  fputc('{', out);
  for (size_t i = 0; i < info.field_count; i++) {
    gpuprim_field field = {.size = sizeof field};
    CHECK(gpuprim_result_get_field(result, i, &field));
    gpuprim_field tolerance = {sizeof field, .type = GPUPRIM_FIELD_F64, .length = 1,
                               .values = &field.tolerance};
    if (tolerances && field.tolerance == 0)
      continue;
    fprintf(out, "%s\"%s\": ", separator, field.name);
    CLI_TRY(json_values(out, tolerances ? &tolerance : &field, 0, &(uint64_t){0}));
    separator = ", ";
  }
  fputc('}', out);
  return GPUPRIM_OK;
}

gpuprim_status json_times(FILE *out, const gpuprim_result *result) {
  gpuprim_field keys = field_of_keys(result);
  if (keys.meaning != GPUPRIM_MEANS_TIME)
    return GPUPRIM_OK;
  fputs(", \"times\": [", out);
  for (uint64_t i = 0; i < keys.length; i++)
    CLI_TRY(json_string(out, i ? ", " : "", field_text(&keys, i).text));
  fputc(']', out);
  return GPUPRIM_OK;
}

gpuprim_status json_checks(FILE *out, const gpuprim_result *result) {
  gpuprim_result_info info = {.size = sizeof info};
  CHECK(gpuprim_result_get_info(result, &info));
  for (size_t i = 0; i < info.check_count; i++) {
    gpuprim_check check = {.size = sizeof check};
    CHECK(gpuprim_result_get_check(result, i, &check));
    fprintf(out, "%s\"%s\": %s%s", i ? ", " : ", \"checks\": {", check.name,
            check.holds ? "true" : "false", i + 1 == info.check_count ? "}" : "");
  }
  return GPUPRIM_OK;
}

static gpuprim_status json_kernel(FILE *out, const gpuprim_kernel_info *kernel) {
  fprintf(out,
          "{\"name\": \"%s\", \"cache\": \"%s\", \"launch\": \"%s\", \"grid\": %u, \"block\": %u, "
          "\"arch\": \"sm_%d\", \"registers\": %u, \"stack_bytes\": %u, \"spill_store_bytes\": %u, "
          "\"spill_load_bytes\": %u, \"shared_bytes\": %u",
          kernel->name, kernel->cache, kernel->cooperative ? "cooperative" : "plain", kernel->grid,
          kernel->block, kernel->architecture, kernel->registers, kernel->stack_bytes,
          kernel->spill_store_bytes, kernel->spill_load_bytes,
          kernel->static_shared_bytes + kernel->dynamic_shared_bytes);
  CLI_TRY(json_string(out, ", \"macros\": ", kernel->macros));
  CLI_TRY(json_string(out, ", \"source\": ", kernel->source_path));
  CLI_TRY(json_string(out, ", \"ptx\": ", kernel->ptx_path));
  CLI_TRY(json_string(out, ", \"cubin\": ", kernel->cubin_path));
  fputc('}', out);
  return GPUPRIM_OK;
}

static gpuprim_status json_kernels_of(FILE *out, const gpuprim_plan *plan, bool helpers,
                                      bool reused, const char **separator) {
  for (size_t i = 0; i < gpuprim_plan_kernel_count(plan); i++) {
    gpuprim_kernel_info kernel = {.size = sizeof kernel};
    CHECK(gpuprim_plan_get_kernel(plan, i, &kernel));
    if (kernel.helper != helpers)
      continue;
    if (reused && strcmp(kernel.cache, "miss") == 0)
      kernel.cache = "hit";
    fputs(*separator, out);
    CLI_TRY(json_kernel(out, &kernel));
    *separator = ", ";
  }
  return GPUPRIM_OK;
}

gpuprim_status json_kernels(FILE *out, const gpuprim_plan *const *plans, size_t count,
                            bool reused) {
  for (int helpers = 0; helpers < 2; helpers++) {
    const char *separator = "";
    fputs(helpers ? ", \"helpers\": [" : "\"kernels\": [", out);
    for (size_t i = 0; i < count; i++)
      CLI_TRY(json_kernels_of(out, plans[i], helpers, reused, &separator));
    fputc(']', out);
  }
  return GPUPRIM_OK;
}

gpuprim_status json_setting(FILE *out, const char *before, const char *value) {
  if (value[strspn(value, "0123456789")] || (*value == '0' && value[1]))
    return json_string(out, before, value);
  fprintf(out, "%s%s", before, value);
  return GPUPRIM_OK;
}

gpuprim_status json_settings(FILE *out, const gpuprim_plan *plan) {
  fputs(", \"settings\": {", out);
  for (size_t i = 0; i < gpuprim_plan_setting_count(plan); i++) {
    gpuprim_setting_info setting = {.size = sizeof setting};
    CHECK(gpuprim_plan_get_setting(plan, i, &setting));
    fprintf(out, "%s\"%s\": ", i ? ", " : "", setting.key);
    CLI_TRY(json_setting(out, "{\"value\": ", setting.value));
    fprintf(out, ", \"from\": \"%s\"}", setting.origin);
  }
  fputc('}', out);
  return GPUPRIM_OK;
}
