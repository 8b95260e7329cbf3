#include "tools/cli/arrays_view.h"

#include <inttypes.h>
#include <string.h>

// Its name is NULL if the result has none.
static gpuprim_field field_named(const gpuprim_result *result, const char *name) {
  gpuprim_field field = {.size = sizeof field};
  return gpuprim_result_find_field(result, name, &field) == GPUPRIM_OK ? field : (gpuprim_field){0};
}

uint64_t arrays_held(const gpuprim_result *result) {
  gpuprim_field positions = field_named(result, "positions");
  return positions.name ? positions.length : field_named(result, "values").length;
}

bool arrays_show(const gpuprim_result_info *info, const char *name) {
  return (!strcmp(info->primitive, "select") || !strcmp(info->primitive, "scan")) &&
         (!strcmp(name, "positions") || !strcmp(name, "values") || !strcmp(name, "indices"));
}

static void print_indices(FILE *out, const gpuprim_field *indices, uint64_t row) {
  for (uint64_t axis = 0; axis < indices->shape[1]; axis++)
    fprintf(out, "%s%" PRId64, axis ? ", " : "  [",
            ((const int64_t *)indices->values)[row * indices->shape[1] + axis]);
  fputs(indices->name ? "]\n" : "\n", out);
}

gpuprim_status arrays_print(FILE *out, const gpuprim_result *result) {
  gpuprim_result_info info = {.size = sizeof info};
  CHECK(gpuprim_result_get_info(result, &info));
  gpuprim_field positions = field_named(result, "positions"),
                values = field_named(result, "values"), indices = field_named(result, "indices"),
                count = field_named(result, "count");
  uint64_t held = arrays_held(result),
           all = count.name ? *(const uint64_t *)count.values : info.elements;
  if (held)
    fprintf(out, "%14s %24s%s\n", count.name && !positions.name ? "match" : "position",
            values.name ? "value" : "", indices.name ? "  index" : "");
  for (uint64_t i = 0; i < held; i++) {
    char value[GPUPRIM_NUMBER_BYTES] = "";
    if (values.name)
      CHECK(gpuprim_field_format(&values, i, value));
    fprintf(out, "%14" PRIu64 " %24s", positions.name ? ((const uint64_t *)positions.values)[i] : i,
            value);
    print_indices(out, &indices, i);
  }
  if (held && all > held)
    fprintf(out, "%14s and %" PRIu64 " more%s\n", "...", all - held,
            held == MOST_PLACES_SHOWN ? "; see --json and -o" : " past the limit");
  return GPUPRIM_OK;
}
