#include "tools/cli/verdicts.h"

#include "tools/cli/summary.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_NAMED = 3 }; // of the parts that fail one check

gpuprim_status verdicts_open(Verdicts *verdicts, size_t count) {
  if (!(verdicts->items = calloc(count + 1, sizeof *verdicts->items)))
    return CLI_FAIL(GPUPRIM_FAILED, "out of host memory");
  verdicts->count = count;
  return GPUPRIM_OK;
}

gpuprim_status verdicts_add(Verdicts *verdicts, const Report *report) {
  verdicts->parts++;
  for (size_t i = 0; i < report->info.check_count; i++) {
    Verdict *verdict = &verdicts->items[i];
    gpuprim_check check = {.size = sizeof check};
    CHECK(gpuprim_result_get_check(report->result, i, &check));
    if (!verdict->name && !(verdict->name = strdup(check.name)))
      return CLI_FAIL(GPUPRIM_FAILED, "out of host memory");
    if (!check.holds && verdict->failures++ < MOST_NAMED)
      cli_say("check %s (%s) fails%s%s: %s", check.name, check.condition,
              report->input ? " in " : "", report->input ? report->input : "", check.failure);
  }
  return GPUPRIM_OK;
}

void verdicts_add_unread(Verdicts *verdicts, const gpuprim_part_info *part) {
  verdicts->parts++;
  if (verdicts->count && verdicts->unread++ < MOST_NAMED)
    cli_say("every check fails in %s, which has no result", part->name);
}

void verdicts_print(const Verdicts *verdicts, FILE *out) {
  for (size_t i = 0; i < verdicts->count && verdicts->items[i].name; i++) {
    size_t failures = verdicts->items[i].failures + verdicts->unread;
    fprintf(out, LABEL "%s %s in %zu of %zu parts\n", "check", verdicts->items[i].name,
            failures ? "FAILS" : "holds", failures ? failures : verdicts->parts, verdicts->parts);
  }
}

bool verdicts_conclude(const Verdicts *verdicts) {
  bool any = verdicts->unread;
  for (size_t i = 0; i < verdicts->count; i++) {
    const Verdict *verdict = &verdicts->items[i];
    any |= verdict->failures > 0;
    if (verdict->failures > MOST_NAMED)
      cli_say("check %s fails in %zu more parts", verdict->name, verdict->failures - MOST_NAMED);
  }
  return any;
}

void verdicts_free(Verdicts *verdicts) {
  for (size_t i = 0; i < verdicts->count; i++)
    free(verdicts->items[i].name);
  free(verdicts->items);
}
