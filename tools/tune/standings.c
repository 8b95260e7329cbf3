#include "tools/tune/standings.h"

#include "tools/cli/json.h"
#include "tools/cli/summary.h"

#include <string.h>

enum { SHOWN_RIGHT = 12, SHOWN_OF_EACH_FAILURE = 3 };

static const char *const verdict_words[] = {[RIGHT] = "ok",
                                            [WRONG] = "wrong",
                                            [REFUSED] = "refused",
                                            [FAULTED] = "faulted",
                                            [HUNG] = "hung"};

static gpuprim_status json_entrant(FILE *out, const char *before, const Entrant *entrant,
                                   bool is_start) {
  const gpuprim_candidate_info *info = &entrant->info;
  const gpuprim_trial *trial = &entrant->trial;
  fprintf(out, "%s{\"settings\": {", before);
  for (size_t i = 0; i < info->key_count; i++) {
    fprintf(out, "%s\"%s\": ", i ? ", " : "", info->keys[i]);
    CLI_TRY(json_setting(out, "", info->values[i]));
  }
  fprintf(out, "}, \"start\": %s, \"status\": \"%s\"", is_start ? "true" : "false",
          verdict_words[entrant->verdict]);
  if (entrant->verdict != RIGHT)
    CLI_TRY(json_string(out, ", \"message\": ", entrant->message));
  else
    fprintf(out,
            ", \"kernel_us\": %.3f, \"ceiling_us\": %.3f, \"registers\": %u, \"spill_bytes\": %u, "
            "\"rounds\": %zu",
            trial->kernel_us, trial->ceiling_us, trial->registers, trial->spill_bytes,
            entrant->rounds);
  fputc('}', out);
  return GPUPRIM_OK;
}

gpuprim_status standings_json(FILE *out, const Standings *standings) {
  const Contest *contest = standings->contest;
  const Decision *decision = &standings->decision;
  const Entrant *start = contest->entrants, *winner = decision->winner;
  CLI_TRY(json_string(out, "{\"device\": ", contest->device.name));
  CLI_TRY(json_input(out, contest->info.files, contest->info.file_count, contest->info.generated));
  CLI_TRY(json_string(out, ", \"checked_against\": ", winner ? winner->trial.judge : NULL));
  if (winner)
    CLI_TRY(json_entrant(out, ", \"best\": ", winner, winner == start));
  else
    fputs(", \"best\": null", out);
  fprintf(out, ", \"gain\": %.4f, \"noise\": %.4f", winner == start ? 0 : decision->gain,
          decision->noise);
  CLI_TRY(json_string(out, ", \"written\": ", standings->written));
  CLI_TRY(json_string(out, ", \"record\": ", standings->record));
  fprintf(out, ", \"total_ms\": %.3f, \"untried\": %zu, \"candidates\": [", cli_elapsed_ms(),
          contest->count - contest->tried);
  for (size_t i = 0; i < contest->tried; i++)
    CLI_TRY(json_entrant(out, i ? ", " : "", contest->ranking[i], contest->ranking[i] == start));
  fputs("]}\n", out);
  return GPUPRIM_OK;
}

static const char *short_key(const char *key) { return strchr(key, '.') + 1; }

static int column_width(const Contest *contest, size_t key) {
  size_t width = strlen(short_key(contest->entrants->info.keys[key]));
  for (size_t i = 0; i < contest->tried; i++)
    if (strlen(contest->ranking[i]->info.values[key]) > width)
      width = strlen(contest->ranking[i]->info.values[key]);
  return (int)width;
}

// The line of a compiler's log that says what is wrong follows ours.
static void print_reason(FILE *out, const char *message) {
  const char *next = strchr(message, '\n');
  message = next && next[-1] == ':' ? next + 1 : message;
  char line[200];
  snprintf(line, sizeof line, "%.*s", (int)strcspn(message, "\n"), message);
  cli_print_name(out, line);
}

static void print_row(FILE *out, const Standings *standings, size_t place) {
  const Contest *contest = standings->contest;
  const Entrant *entrant = contest->ranking[place];
  const gpuprim_trial *trial = &entrant->trial;
  bool is_start = entrant == contest->entrants;
  fprintf(out, entrant->verdict == RIGHT ? "%4zu" : "    ", place + 1);
  for (size_t i = 0; i < entrant->info.key_count; i++)
    fprintf(out, "  %*s", column_width(contest, i), entrant->info.values[i]);
  if (entrant->verdict == RIGHT) {
    char share[16] = "-";
    if (trial->ceiling_us > 0)
      snprintf(share, sizeof share, "%.1f%%", 100 * trial->ceiling_us / trial->kernel_us);
    fprintf(out, "  %10.1f  %10s  %9u  %6u%s%s", trial->kernel_us, share, trial->registers,
            trial->spill_bytes, is_start ? "  start" : "",
            entrant == standings->decision.winner ? "  winner" : "");
  } else {
    fprintf(out, "  %s%s: ", is_start ? "start, " : "", verdict_words[entrant->verdict]);
    print_reason(out, entrant->message ? entrant->message : "");
  }
  fputc('\n', out);
}

static void print_table(FILE *out, const Standings *standings) {
  const Contest *contest = standings->contest;
  const gpuprim_candidate_info *info = &contest->entrants->info;
  size_t counts[UNTRIED] = {0}, hidden = 0;
  fputs("rank", out);
  for (size_t i = 0; i < info->key_count; i++)
    fprintf(out, "  %*s", column_width(contest, i), short_key(info->keys[i]));
  fputs("    time, us  of ceiling  registers  spills\n", out);
  for (size_t place = 0; place < contest->tried; place++) {
    const Entrant *entrant = contest->ranking[place];
    bool shown = ++counts[entrant->verdict] <=
                     (entrant->verdict == RIGHT ? SHOWN_RIGHT : SHOWN_OF_EACH_FAILURE) ||
                 standings->shows_all || entrant == contest->entrants ||
                 entrant == standings->decision.winner;
    if (shown)
      print_row(out, standings, place);
    hidden += !shown;
  }
  fprintf(out, "\n" LABEL "%zu of %zu in %.1f s:", "tried", contest->tried, contest->count,
          cli_elapsed_ms() / 1e3);
  const char *separator = "";
  for (Verdict verdict = RIGHT; verdict < UNTRIED; verdict++)
    if (counts[verdict]) {
      fprintf(out, "%s %zu %s", separator, counts[verdict], verdict_words[verdict]);
      separator = ",";
    }
  fputs(hidden ? "; --all lists them\n" : "\n", out);
}

static const char *judge_in_words(const char *judge) {
  return strcmp(judge, "cpu") == 0      ? "the CPU reference"
         : strcmp(judge, "expect") == 0 ? "the expect files"
         : strcmp(judge, "start") == 0  ? "the config as it stands, for want of expect"
                                        : "the default settings";
}

static void print_decision(FILE *out, const Contest *contest, const Decision *decision) {
  const Entrant *start = contest->entrants, *winner = decision->winner;
  fprintf(out, LABEL "each against %s\n" LABEL, "checked", judge_in_words(winner->trial.judge),
          "result");
  if (start->verdict != RIGHT)
    fprintf(out, "%.1f us; the start was %s\n", winner->trial.kernel_us,
            start->verdict == UNTRIED ? "not reached" : "no good");
  else if (winner == start)
    fprintf(out, "no gain: %.1f%% is within the noise of %.1f%%\n", 100 * decision->gain,
            100 * decision->noise);
  else
    fprintf(out, "%.1f us, from %.1f: %.1f%% less time, with a noise of %.1f%%\n",
            winner->trial.kernel_us, start->trial.kernel_us, 100 * decision->gain,
            100 * decision->noise);
}

void standings_print(FILE *out, const Standings *standings) {
  const Contest *contest = standings->contest;
  const Entrant *winner = standings->decision.winner;
  fprintf(out, "tuning on %s\n", contest->device.name);
  summary_input(out, contest->info.files, contest->info.file_count, contest->info.generated);
  fputc('\n', out);
  print_table(out, standings);
  if (!winner)
    return;
  print_decision(out, contest, &standings->decision);
  if (standings->record)
    fprintf(out, LABEL "for auto, in %s\n", "remembered", standings->record);
  if (standings->written)
    fprintf(out, LABEL "%s\n", "written", standings->written);
  else if (winner != contest->entrants)
    fprintf(out, LABEL "unchanged; --write puts the winner in it\n", "config");
}
