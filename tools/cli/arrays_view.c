#include "tools/cli/arrays_view.h"

#include "tools/cli/field_text.h"

#include <inttypes.h>
#include <string.h>

uint64_t arrays_held(const gpuprim_result *result) {
  gpuprim_field positions = field_named(result, "positions");
  return positions.name ? positions.length : field_named(result, "values").length;
}

bool arrays_show(const gpuprim_result_info *info, const char *name) {
  return (!strcmp(info->primitive, "select") || !strcmp(info->primitive, "scan")) &&
         (!strcmp(name, "positions") || !strcmp(name, "values") || !strcmp(name, "indices"));
}

gpuprim_status places_find(const Report *report, const gpuprim_field *positions,
                           char (*places)[GPUPRIM_PLACE_BYTES]) {
  uint64_t wanted[MOST_PLACES_SHOWN];
  size_t count = 0;
  for (;
       count < positions->length && count < MOST_PLACES_SHOWN && !field_is_empty(positions, count);
       count++)
    wanted[count] = (uint64_t)field_value(positions, count);
  return cli_check(GPUPRIM_OK,
                   gpuprim_input_describe_places(report->view->input, report->view->config, wanted,
                                                 count, places));
}

void place_print(FILE *out, const char *place) {
  fputs(*place ? "  " : "", out);
  cli_print_name(out, place);
  fputc('\n', out);
}

gpuprim_status arrays_print(FILE *out, const Report *report) {
  const gpuprim_result *result = report->result;
  char places[MOST_PLACES_SHOWN][GPUPRIM_PLACE_BYTES] = {0};
  gpuprim_field positions = field_named(result, "positions"),
                values = field_named(result, "values"), count = field_named(result, "count");
  uint64_t held = arrays_held(result),
           all = count.name ? *(const uint64_t *)count.values : report->info.elements;
  CLI_TRY(places_find(report, &positions, places));
  if (held)
    fprintf(out, "%14s %24s%s\n", count.name && !positions.name ? "match" : "position",
            values.name ? "value" : "", **places == '[' ? "  index" : "");
  for (uint64_t i = 0; i < held; i++) {
    char value[GPUPRIM_NUMBER_BYTES] = "";
    if (values.name)
      CHECK(gpuprim_field_format(&values, i, value));
    fprintf(out, "%14" PRIu64 " %24s", positions.name ? ((const uint64_t *)positions.values)[i] : i,
            value);
    place_print(out, i < MOST_PLACES_SHOWN ? places[i] : "");
  }
  if (held && all > held)
    fprintf(out, "%14s and %" PRIu64 " more%s\n", "...", all - held,
            held == MOST_PLACES_SHOWN ? "; see --json and -o" : " past the limit");
  return GPUPRIM_OK;
}
